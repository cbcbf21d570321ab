-- Open or close a share of this account, and return its claim. A share is stored as "expiry state claim".
-- include session
local place = redis.call('HGET', key.shares, arg.share)
local _, state, claim = string.match(place or '0 none ', '^(%d+) (%a+) (.*)$')
local closing = arg.close == '1' and state ~= 'closed'
if closing or (not place and tonumber(arg.expires) > now) then
  if not place and redis.call('HLEN', key.shares) >= tonumber(arg.most) then
    local all, oldest, earliest = redis.call('HGETALL', key.shares), nil, math.huge
    for i = 1, #all, 2 do
      local expiry = tonumber(string.match(all[i + 1], '^%d+'))
      if expiry < earliest then oldest, earliest = all[i], expiry end
    end
    redis.call('HDEL', key.shares, oldest)
  end
  -- Deleting first lets a share be closed when memory is full.
  if closing then redis.call('HDEL', key.shares, arg.share) end
  state, claim = closing and 'closed' or 'open', ''
  redis.call('HSET', key.shares, arg.share, string.format('%.0f %s ', closing and now or arg.expires, state))
  if closing then redis.call('PUBLISH', arg.channel, 'share ' .. arg.share) end
end
return answer(state, claim)
