-- End those of the named envelopes that can no longer be claimed.
-- include clock
-- include envelopes
local ended = {}
for i, name in ipairs(more_args) do
  local it = envelope(i, name)
  local deadline = deadline_of(it)
  local doomed = deadline and doom(it, deadline)
  if doomed then
    finish(it, doomed)
    ended[#ended + 1] = doomed
  end
end
return ended
