-- Set this host's records, given as field and value. Each takes the next tick as its place in the feed.
-- include session
-- include feeds
-- include quota
local reset = arg.reset == '1'
local dropped = reset and redis.call('SMEMBERS', key.feed_fields) or {}
local count, growth = reset and 0 or redis.call('SCARD', key.feed_fields), 0
for _, field in ipairs(dropped) do growth = growth - stored_size(field) end
for i = 1, #more_args, 2 do
  local replaced = reset and 0 or stored_size(more_args[i])
  if replaced == 0 then count = count + 1 end
  growth = growth + size_of(more_args[i], #more_args[i + 1]) - replaced
end

local is_new = redis.call('SISMEMBER', key.feeds, arg.feed) == 0
local free = quota('feed_bytes', arg.account_bytes) - (redis.call('HGET', key.state, 'feed_bytes') or 0)
if count > tonumber(arg.feed_records)
  or growth > math.max(free, 0)
  or (is_new and redis.call('SCARD', key.feeds) >= tonumber(arg.account_feeds)) then
  return answer('full')
end

-- This write comes first because Redis refuses it when memory is full.
redis.call('HINCRBY', key.state, 'feed_bytes', growth)
if reset then drop_records(dropped) end
for i = 1, #more_args, 2 do
  redis.call('HSET', key.feed_values, more_args[i], more_args[i + 1])
  redis.call('ZADD', key.feed_order, redis.call('HINCRBY', key.state, 'tick', 1), more_args[i])
  redis.call('SADD', key.feed_fields, more_args[i])
end
if count > 0 then redis.call('SADD', key.feeds, arg.feed) end
redis.call('PUBLISH', arg.channel, 'feed ' .. arg.feed)
return answer('published')
