-- Queue one packet of a call for a host that is online, behind its sender's id.
-- include session
if redis.call('HGET', key.hosts, arg.receiver) == 'revoked' then return answer('revoked') end
if not presence_of(arg.receiver).online then return answer('offline') end
local packet = arg.host .. arg.packet
if redis.call('LLEN', key.packets) >= tonumber(arg.backlog)
  or (redis.call('GET', key.packet_bytes) or 0) + #packet > tonumber(arg.backlog_bytes) then
  return answer('full')
end

redis.call('RPUSH', key.packets, packet)
redis.call('INCRBY', key.packet_bytes, #packet)
redis.call('PEXPIRE', key.packets, arg.ttl)
redis.call('PEXPIRE', key.packet_bytes, arg.ttl)
redis.call('PUBLISH', arg.channel, 'mail ' .. arg.receiver)
return answer('queued')
