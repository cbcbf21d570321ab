-- What there is to sweep in an account, and how much is waiting there.
-- include clock
redis.call('ZREMRANGEBYSCORE', key.fates, 0, now - 1) -- their keys expire by themselves
local next_due = redis.call('ZRANGE', key.deadlines, 0, 0)[1]
local since = next_due and string.match(redis.call('HGET', key.waiting, next_due), '^%d+ (%d+)') or now
return {
  redis.call('ZRANGEBYSCORE', key.deadlines, 0, now, 'LIMIT', 0, arg.batch),
  redis.call('SMEMBERS', key.departed),
  redis.call('ZCARD', key.deadlines),
  tonumber(redis.call('HGET', key.state, 'bytes') or 0),
  now - since,
}
