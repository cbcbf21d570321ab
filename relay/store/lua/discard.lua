-- Drop those of the named envelopes that are messages, as if they had never been stored.
-- include clock
-- include envelopes
for i, name in ipairs(more_args) do
  local it = envelope(i, name)
  if deadline_of(it) and redis.call('EXISTS', it.fate) == 1 then
    finish(it, 'expired')
    redis.call('DEL', it.fate)
    redis.call('ZREM', key.fates, name)
  end
end
