-- Mark a host offline, unless a newer session has taken this one's place.
-- include clock
-- include presence
local own = presence_of(arg.host)
if own.session ~= arg.session then return 0 end

set_presence(arg.host, 0, own.instance, '')
redis.call('DEL', key.packets)
redis.call('HDEL', key.call_bytes, arg.host)
redis.call('PUBLISH', arg.channel, 'hosts')
return 1
