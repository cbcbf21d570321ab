-- Drop envelopes that this host sent, and their fates.
-- include session
-- include envelopes
for i, name in ipairs(more_args) do
  local it = envelope(i, name)
  if deadline_of(it) then finish(it, 'expired') end
  redis.call('DEL', it.fate)
  redis.call('ZREM', key.fates, name)
end
return answer()
