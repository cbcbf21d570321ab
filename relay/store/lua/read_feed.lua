-- The other hosts' records after a cursor: about one budget of bytes.
-- include session
local BATCH = 256
local cursor, budget = tonumber(arg.cursor), tonumber(arg.budget)
if cursor > tick then cursor = 0 end -- it is from data that Redis no longer has

local found = redis.call('ZRANGEBYSCORE', key.feed_order, cursor + 1, '+inf', 'WITHSCORES', 'LIMIT', 0, BATCH)
local records, more = {}, #found == 2 * BATCH
for i = 1, #found, 2 do
  if budget <= 0 then more = true break end
  local field, host = found[i], string.sub(found[i], 1, 32)
  cursor = tonumber(found[i + 1])
  if host ~= arg.host and redis.call('HGET', key.hosts, host) == 'active' then
    local value = redis.call('HGET', key.feed_values, field)
    records[#records + 1] = {field, value, cursor}
    budget = budget - #field - #value
  end
end
return answer(redis.call('LLEN', key.roster), cursor, more and 1 or 0, records)
