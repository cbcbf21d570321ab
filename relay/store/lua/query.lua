-- The fates of envelopes that this host sent, given as name and deadline. It ends those that are due.
-- include session
-- include envelopes
local fates, ended = {}, {}

local function look_up(it, senders_deadline)
  if it.deadline then
    local doomed = doom(it, it.deadline)
    if not doomed then return 'waiting' end
    finish(it, doomed)
    ended[#ended + 1] = doomed
    return doomed
  end
  local fate = fate_of(it)
  if fate then return string.match(fate, '^%a+') end
  if senders_deadline + arg.retention <= now then return 'unknown' end
  -- This envelope was never stored in this epoch. If it has expired or is revoked, no submit can store it either.
  return doom(it, senders_deadline) or 'unknown'
end

each_envelope(2, function(it, deadline) fates[#fates + 1] = look_up(it, tonumber(deadline)) end)
return answer(now, fates, ended)
