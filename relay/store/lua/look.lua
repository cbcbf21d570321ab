-- Renew this host's lease, and say who is online.
-- include session
if now - own.seen >= arg.lease / 4 then set_presence(arg.host, arg.lease, own.instance, arg.session) end

local reply = answer(redis.call('LLEN', key.roster), redis.call('EXISTS', key.packets))
local all = redis.call('HGETALL', key.presence)
for i = 1, #all, 2 do
  local found = parse_presence(all[i + 1])
  local online = found.online and redis.call('HGET', key.hosts, all[i]) == 'active'
  reply[#reply + 1] = {all[i], found.seen, online and found.session or ''}
end
return reply
