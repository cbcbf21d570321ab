-- A page of a feed that this account keeps for another. Without that feed, it is as if there were no account.
-- include clock
-- include presence
-- include standings
local BATCH = 256
if string.match(redis.call('HGET', key.shares, arg.share) or '', '^%d+ closed') then return {'closed'} end
if redis.call('EXISTS', key.feed_values) == 0 then return {'none'} end

local state = redis.call('HMGET', key.state, 'epoch', 'tick')
local cursor, budget = tonumber(arg.cursor), tonumber(arg.budget)
if state[1] ~= arg.epoch or cursor > (tonumber(state[2]) or 0) then cursor = 0 end

local found = redis.call('ZRANGEBYSCORE', key.feed_order, cursor + 1, '+inf', 'WITHSCORES', 'LIMIT', 0, BATCH)
local records, more = {}, #found == 2 * BATCH
for i = 1, #found, 2 do
  if budget <= 0 then more = true break end
  cursor = tonumber(found[i + 1])
  if is_active(string.sub(found[i], 1, 32)) then
    local value = redis.call('HGET', key.feed_values, found[i])
    records[#records + 1] = {found[i], value}
    budget = budget - #found[i] - #value
  end
end

local online = {}
for _, host in ipairs(redis.call('HKEYS', key.presence)) do
  local writes = redis.call('HEXISTS', key.feed_values, host .. 'end') == 1
  if writes and is_active(host) and presence_of(host).online then online[#online + 1] = host end
end
return {'page', state[1] or '', cursor, more and 1 or 0, records, online}
