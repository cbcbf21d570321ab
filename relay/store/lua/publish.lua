-- Set this host's records in some feeds. Each takes the next tick as its place in its feed. A request is the
-- feed's three keys, and its name, whether to reset, the number of records, and each one's key and value.
-- include session
-- include feeds
-- include quota
local free = quota('feed_bytes', arg.account_bytes) - (redis.call('HGET', key.state, 'feed_bytes') or 0)

local function publish(feed, reset, records)
  local fields, places, growth = {}, {}, 0
  local replaced = reset and redis.call('SMEMBERS', feed.fields) or {}
  for i = 1, #records / 2 do
    fields[i] = records[2 * i - 1]
    push_pair(places, tick + i, fields[i])
    growth = growth + size_of(fields[i], #records[2 * i])
    if not reset and redis.call('HEXISTS', feed.values, fields[i]) == 1 then replaced[#replaced + 1] = fields[i] end
  end
  growth = growth - stored_size(feed, replaced)

  local count = #fields + (reset and 0 or redis.call('SCARD', feed.fields) - #replaced)
  local is_new = redis.call('SISMEMBER', key.feeds, feed.name) == 0
  if count > tonumber(arg.feed_records)
    or growth > math.max(free, 0)
    or (is_new and redis.call('SCARD', key.feeds) >= tonumber(arg.account_feeds)) then
    return 'full'
  end

  -- This write comes first because Redis refuses it when memory is full.
  redis.call('HINCRBY', key.state, 'feed_bytes', growth)
  if reset then drop_records(feed, replaced) end
  call_for_all('HSET', feed.values, records)
  call_for_all('ZADD', feed.order, places)
  call_for_all('SADD', feed.fields, fields)
  tick, free = redis.call('HINCRBY', key.state, 'tick', #fields), free - growth
  if count > 0 then redis.call('SADD', key.feeds, feed.name) end
  redis.call('PUBLISH', arg.channel, 'feed ' .. feed.name .. ' ' .. arg.host)
  return 'published'
end

local outcomes, at = {}, 1
for i = 1, #more_keys, 3 do
  local feed = {name = more_args[at], values = more_keys[i], order = more_keys[i + 1], fields = more_keys[i + 2]}
  local reset, after, records = more_args[at + 1] == '1', at + 3 + 2 * more_args[at + 2], {}
  for j = at + 3, after - 1, 2 do push_pair(records, arg.host .. more_args[j], more_args[j + 1]) end
  outcomes[#outcomes + 1], at = publish(feed, reset, records), after
end
return answer(outcomes)
