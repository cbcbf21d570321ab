-- Comes before everything that a logged-in host does: is it still a member, and is its epoch still good?
-- include clock
-- include presence
local state = redis.call('HMGET', key.state, 'epoch', 'tick')
local tick = tonumber(state[2]) or 0
if state[1] ~= arg.epoch then return {redis.call('EXISTS', key.removed) == 1 and 'removed' or 'lost', ''} end
if tick < tonumber(arg.highest_tick) then
  -- Redis has gone back in time under a live connection. The next login begins a new epoch.
  redis.call('HDEL', key.state, 'epoch')
  redis.call('PUBLISH', arg.channel, 'hosts')
  return {'lost', ''}
end

local standing = redis.call('HGET', key.hosts, arg.host)
if standing ~= 'active' then return {standing or 'lost', ''} end
local own = presence_of(arg.host)
if own.instance == '' then return {'lost', ''} end
if own.session ~= arg.session then return {'superseded', own.instance} end

local function answer(...)
  return {'ok', tonumber(redis.call('HGET', key.state, 'tick')), ...}
end
