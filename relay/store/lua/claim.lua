-- Claim envelopes, each given as name and token, unless they expired. Each has two results: the outcome, and how
-- long the envelope waited, if it ended now.
-- include session
-- include envelopes
local function claim(it, won)
  if it.deadline then
    local doomed = doom(it, it.deadline)
    return doomed and 'expired' or 'won', finish(it, doomed or won)
  end
  local fate = fate_of(it)
  if fate == won then return 'won', -1 end
  if fate == 'expired' or fate == 'revoked' then return 'expired', -1 end
  return fate and 'taken' or 'unknown', -1
end

local results = {}
each_envelope(2, function(it, token) push_pair(results, claim(it, 'claimed ' .. token)) end)
return answer(results)
