-- Drop a revoked host's records from one feed.
-- include feeds
local fields, freed = redis.call('SMEMBERS', key.feed_fields), 0
if #fields == 0 or redis.call('EXISTS', key.state) == 0 then return 0 end
for _, field in ipairs(fields) do freed = freed + stored_size(field) end

drop_records(fields)
redis.call('HINCRBY', key.state, 'feed_bytes', -freed)
return #fields
