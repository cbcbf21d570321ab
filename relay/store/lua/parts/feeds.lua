-- A feed's field is its host's id and then the record's key.
-- include bulk
local function size_of(field, length)
  return #field + length + 256 -- its place in the three indexes
end

-- Of records that exist.
local function stored_size(fields)
  local size = 0
  for _, field in ipairs(fields) do size = size + size_of(field, redis.call('HSTRLEN', key.feed_values, field)) end
  return size
end

-- Drop one host's records. The caller accounts for their size.
local function drop_records(fields)
  call_for_all('HDEL', key.feed_values, fields)
  call_for_all('ZREM', key.feed_order, fields)
  redis.call('DEL', key.feed_fields)
  if redis.call('EXISTS', key.feed_values) == 0 then redis.call('SREM', key.feeds, arg.feed) end
end
