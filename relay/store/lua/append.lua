-- Compare and append one roster entry, which the relay has verified against the one before it.
if redis.call('LLEN', key.roster) ~= tonumber(arg.position) then return 0 end
if (redis.call('LINDEX', key.roster, -1) or '') ~= arg.previous then return 0 end
if arg.by ~= '' and redis.call('HGET', key.hosts, arg.by) ~= 'active' then return 0 end

if arg.revoked ~= '' then
  -- Deleting first lets a revocation through when memory is full, perhaps by that very host's doing.
  redis.call('HDEL', key.hosts, arg.revoked)
  redis.call('HSET', key.hosts, arg.revoked, 'revoked')
  redis.call('SADD', key.departed, arg.revoked)
end
redis.call('RPUSH', key.roster, arg.entry)
if arg.added ~= '' then redis.call('HSET', key.hosts, arg.added, 'active') end
redis.call('HINCRBY', key.state, 'tick', 1)
redis.call('PUBLISH', arg.channel, 'hosts')
return 1
