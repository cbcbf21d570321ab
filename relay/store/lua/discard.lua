-- Drop those of the named envelopes that are messages, as if they had never been stored.
-- include clock
-- include envelopes
each_envelope(1, function(it)
  if it.deadline and fate_of(it) then forget(it) end
end)
