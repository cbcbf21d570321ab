-- The other hosts' records in some feeds: about one budget of bytes in all. Each feed is given as the keys
-- of its order and its values, and a cursor. Its page is the next cursor, whether there is more, and records.
-- include session
-- include standings
local BATCH = 256
local budget, room = tonumber(arg.budget), BATCH

local function read(order, values, cursor)
  if tonumber(cursor) > tick then cursor = '0' end -- it is from data that Redis no longer has
  if budget <= 0 or room <= 0 then return {tonumber(cursor), 1, {}} end
  local found = redis.call('ZRANGEBYSCORE', order, '(' .. cursor, '+inf', 'WITHSCORES', 'LIMIT', 0, room)
  local records, more = {}, #found == 2 * room
  room = room - #found / 2
  for i = 1, #found, 2 do
    if budget <= 0 then more = true break end
    local field, host = found[i], string.sub(found[i], 1, 32)
    cursor = found[i + 1]
    if host ~= arg.host and standing_of(host) == 'active' then
      local value = redis.call('HGET', values, field)
      records[#records + 1] = {field, value, tonumber(cursor)}
      budget = budget - #field - #value
    end
  end
  return {tonumber(cursor), more and 1 or 0, records}
end

local pages = {}
for i, cursor in ipairs(more_args) do pages[i] = read(more_keys[2 * i - 1], more_keys[2 * i], cursor) end
return answer(redis.call('LLEN', key.roster), pages)
