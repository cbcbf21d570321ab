-- Compare and append one roster entry, which the relay has verified against the one before it.
-- include clock
-- include quota
if redis.call('EXISTS', key.removed) == 1 then return 'removed' end
if redis.call('LLEN', key.roster) ~= tonumber(arg.position) then return 'moved' end
if (redis.call('LINDEX', key.roster, -1) or '') ~= arg.previous then return 'moved' end
if arg.by ~= '' and redis.call('HGET', key.hosts, arg.by) ~= 'active' then return 'moved' end
if arg.added ~= '' and arg.account_hosts ~= '' then
  local active = 0
  for _, standing in ipairs(redis.call('HVALS', key.hosts)) do
    if standing == 'active' then active = active + 1 end
  end
  if active >= quota('hosts', arg.account_hosts) then return 'full' end
end

if arg.revoked ~= '' then
  -- Deleting first lets a revocation through when memory is full, perhaps by that very host's doing.
  redis.call('HDEL', key.hosts, arg.revoked)
  redis.call('HSET', key.hosts, arg.revoked, 'revoked')
  redis.call('SADD', key.departed, arg.revoked)
end
redis.call('RPUSH', key.roster, arg.entry)
if arg.added ~= '' then redis.call('HSET', key.hosts, arg.added, 'active') end
redis.call('HINCRBY', key.state, 'tick', 1)
redis.call('HSET', key.state, 'used', now)
redis.call('PUBLISH', arg.channel, 'hosts')
return 'stored'
