-- Drop a revoked host's records from one feed.
-- include feeds
local feed = {name = arg.feed, values = key.feed_values, order = key.feed_order, fields = key.feed_fields}
local fields = redis.call('SMEMBERS', feed.fields)
if #fields == 0 or redis.call('EXISTS', key.state) == 0 then return 0 end
local freed = stored_size(feed, fields)

drop_records(feed, fields)
redis.call('HINCRBY', key.state, 'feed_bytes', -freed)
return #fields
