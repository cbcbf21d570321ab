-- End those of the named envelopes that can no longer be claimed.
-- include clock
-- include envelopes
local ended = {}
each_envelope(1, function(it)
  local doomed = it.deadline and doom(it, it.deadline)
  if doomed then
    finish(it, doomed)
    ended[#ended + 1] = doomed
  end
end)
return ended
