-- Drop a revoked host's records from one feed.
-- include feeds
local fields = redis.call('SMEMBERS', key.feed_fields)
if #fields == 0 or redis.call('EXISTS', key.state) == 0 then return 0 end
local freed = stored_size(fields)

drop_records(fields)
redis.call('HINCRBY', key.state, 'feed_bytes', -freed)
return #fields
