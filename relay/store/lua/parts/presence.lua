-- A host's presence is "last_seen lease_end instance session". The session is empty once it has left.
local function parse_presence(text)
  local seen, lease_end, instance, session = string.match(text or '0 0  ', '^(%d+) (%d+) (%x*) (%x*)$')
  local online = session ~= '' and tonumber(lease_end) > now
  return {seen = tonumber(seen), instance = instance, session = session, online = online}
end

local function presence_of(host)
  return parse_presence(redis.call('HGET', key.presence, host))
end

local function set_presence(host, lease, instance, session)
  -- Once a script has written, Redis lets it go on when memory is full. Hosts must be able to stay
  -- connected then, because only they can empty their mailboxes.
  redis.call('HDEL', key.presence, host)
  local text = string.format('%.0f %.0f %s %s', now, now + lease, instance, session)
  redis.call('HSET', key.presence, host, text)
  redis.call('HSET', key.state, 'used', now)
end
