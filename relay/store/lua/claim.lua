-- The race between a claim and expiry. The second result is how long the envelope waited, if it ended now.
-- include session
-- include envelopes
local it = envelope(1, arg.name)
local won = 'claimed ' .. arg.token

local deadline = deadline_of(it)
if deadline then
  local doomed = doom(it, deadline)
  return answer(doomed and 'expired' or 'won', finish(it, doomed or won))
end

local fate = redis.call('GET', it.fate)
if fate == won then return answer('won', -1) end
if fate == 'expired' or fate == 'revoked' then return answer('expired', -1) end
return answer(fate and 'taken' or 'unknown', -1)
