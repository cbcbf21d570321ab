-- Queue one packet of a call for a host that is online, behind its sender's id.
-- include session
-- include quota
if redis.call('HGET', key.hosts, arg.receiver) == 'revoked' then return answer('revoked') end
if not presence_of(arg.receiver).online then return answer('offline') end
local packet, backlog = arg.host .. arg.packet, redis.call('LLEN', key.packets)

-- A host's count of bytes outlives packets that expire, so it counts only while the host is online and has some.
local for_receiver, for_others = #packet, 0
local counts = redis.call('HGETALL', key.call_bytes)
for i = 1, #counts, 2 do
  if counts[i] == arg.receiver then
    if backlog > 0 then for_receiver = for_receiver + counts[i + 1] end
  elseif presence_of(counts[i]).online then
    for_others = for_others + counts[i + 1]
  end
end
if backlog >= tonumber(arg.backlog)
  or for_receiver > tonumber(arg.backlog_bytes)
  or for_receiver + for_others > quota('call_bytes', arg.account_bytes) then
  return answer('full')
end

redis.call('RPUSH', key.packets, packet)
redis.call('HSET', key.call_bytes, arg.receiver, for_receiver)
redis.call('PEXPIRE', key.packets, arg.ttl)
redis.call('PEXPIRE', key.call_bytes, arg.ttl)
redis.call('PUBLISH', arg.channel, 'mail ' .. arg.receiver)
return answer('queued')
