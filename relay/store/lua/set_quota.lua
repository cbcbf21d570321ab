-- Change an account's quota, given as name and amount. An empty amount goes back to the relay's.
if redis.call('EXISTS', key.roster) == 0 then return 0 end
for i = 1, #more_args, 2 do
  -- Deleting comes first, because a full Redis is when an operator needs this.
  redis.call('HDEL', key.quota, more_args[i])
  if more_args[i + 1] ~= '' then redis.call('HSET', key.quota, more_args[i], more_args[i + 1]) end
end
return 1
