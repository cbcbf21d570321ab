-- End an account: removed by the operator, or retired unless a host was seen within `idle`. It drops the keys
-- that others write under, so nothing grows back, and any that the caller names.
-- include clock
local removing = arg.idle == ''
if not removing and now - (redis.call('HGET', key.state, 'used') or 0) < tonumber(arg.idle) then return 0 end

redis.call('UNLINK', key.state, key.roster, key.hosts, key.presence, key.departed, key.quota, key.feeds,
  key.deadlines, key.waiting, key.first_chunks)
for _, name in ipairs(more_keys) do redis.call('UNLINK', name) end
if removing then redis.call('SET', key.removed, now, 'NX') end
redis.call('PUBLISH', arg.channel, 'hosts')
return 1
