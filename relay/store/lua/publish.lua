-- Set this host's records, given as field and value. Each takes the next tick as its place in the feed.
-- include session
-- include feeds
-- include quota
local reset = arg.reset == '1'
local fields, places, growth = {}, {}, 0
local replaced = reset and redis.call('SMEMBERS', key.feed_fields) or {}
for i = 1, #more_args / 2 do
  fields[i] = more_args[2 * i - 1]
  push_pair(places, tick + i, fields[i])
  growth = growth + size_of(fields[i], #more_args[2 * i])
  if not reset and redis.call('HEXISTS', key.feed_values, fields[i]) == 1 then replaced[#replaced + 1] = fields[i] end
end
growth = growth - stored_size(replaced)

local count = redis.call('SCARD', key.feed_fields) - #replaced + #fields
local is_new = redis.call('SISMEMBER', key.feeds, arg.feed) == 0
local free = quota('feed_bytes', arg.account_bytes) - (redis.call('HGET', key.state, 'feed_bytes') or 0)
if count > tonumber(arg.feed_records)
  or growth > math.max(free, 0)
  or (is_new and redis.call('SCARD', key.feeds) >= tonumber(arg.account_feeds)) then
  return answer('full')
end

-- This write comes first because Redis refuses it when memory is full.
redis.call('HINCRBY', key.state, 'feed_bytes', growth)
if reset then drop_records(replaced) end
call_for_all('HSET', key.feed_values, more_args)
call_for_all('ZADD', key.feed_order, places)
call_for_all('SADD', key.feed_fields, fields)
redis.call('HINCRBY', key.state, 'tick', #fields)
if count > 0 then redis.call('SADD', key.feeds, arg.feed) end
redis.call('PUBLISH', arg.channel, 'feed ' .. arg.feed .. ' ' .. arg.host)
return answer('published')
