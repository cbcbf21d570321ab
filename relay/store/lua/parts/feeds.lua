-- A feed's field is its host's id and then the record's key. A `feed` has its name, and the keys of its values,
-- its order and one host's fields.
-- include bulk
local function size_of(field, length)
  return #field + length + 256 -- its place in the three indexes
end

-- The total size of these records, which must all exist.
local function stored_size(feed, fields)
  local size = 0
  for _, field in ipairs(fields) do size = size + size_of(field, redis.call('HSTRLEN', feed.values, field)) end
  return size
end

-- Drop one host's records. The caller accounts for their size.
local function drop_records(feed, fields)
  call_for_all('HDEL', feed.values, fields)
  call_for_all('ZREM', feed.order, fields)
  redis.call('DEL', feed.fields)
  if redis.call('EXISTS', feed.values) == 0 then redis.call('SREM', key.feeds, feed.name) end
end
