-- What an account holds, and its own quota. Nil if there is no such account.
-- include clock
-- include presence
if redis.call('EXISTS', key.roster) == 0 then return nil end
local state = redis.call('HMGET', key.state, 'used', 'bytes', 'feed_bytes')
local hosts, standings = {}, redis.call('HGETALL', key.hosts)
for i = 1, #standings, 2 do
  local host = standings[i]
  if standings[i + 1] == 'active' then
    local found = presence_of(host)
    local waiting = tonumber(redis.call('HGET', key.state, 'bytes:' .. host) or 0)
    local calls = found.online and tonumber(redis.call('HGET', key.call_bytes, host) or 0) or 0
    hosts[#hosts + 1] = {host, found.online and 1 or 0, found.seen, waiting, calls}
  end
end
return {
  hosts,
  redis.call('HGETALL', key.quota),
  tonumber(state[1] or 0),
  redis.call('ZCARD', key.deadlines),
  tonumber(state[2] or 0),
  redis.call('ZCOUNT', key.fates, now, '+inf'),
  tonumber(state[3] or 0),
}
