-- Record another account's claim on an open share. Only the first claim is accepted.
-- include clock
local place = redis.call('HGET', key.shares, arg.share)
if not place then return 'unknown' end
local expiry, state, claim = string.match(place, '^(%d+) (%a+) (.*)$')
if state == 'closed' then return 'closed' end
if claim ~= '' then return claim == arg.claim and 'fits' or 'used' end
if tonumber(expiry) <= now then return 'expired' end
if arg.only_asks == '0' then
  redis.call('HSET', key.shares, arg.share, place .. arg.claim)
  redis.call('PUBLISH', arg.channel, 'share ' .. arg.share)
end
return 'fits'
