-- The fates of envelopes that this host sent, given as name and deadline. It ends those that are due.
-- include session
-- include envelopes
local fates, ended = {}, {}

local function fate_of(it, senders_deadline)
  local deadline = deadline_of(it)
  if deadline then
    local doomed = doom(it, deadline)
    if not doomed then return 'waiting' end
    finish(it, doomed)
    ended[#ended + 1] = doomed
    return doomed
  end
  local fate = redis.call('GET', it.fate)
  if fate then return string.match(fate, '^%a+') end
  if senders_deadline + arg.retention <= now then return 'unknown' end
  -- It was never stored in this epoch. If it is doomed, a submit would be refused, so it never will be.
  return doom(it, senders_deadline) or 'unknown'
end

for i = 1, #more_args / 2 do
  fates[i] = fate_of(envelope(i, more_args[2 * i - 1]), tonumber(more_args[2 * i]))
end
return answer(now, fates, ended)
