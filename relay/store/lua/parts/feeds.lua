-- A feed's field is its host's id and then the record's key.
local function size_of(field, length)
  return #field + length + 256 -- its place in the three indexes
end

local function stored_size(field)
  if redis.call('HEXISTS', key.feed_values, field) == 0 then return 0 end
  return size_of(field, redis.call('HSTRLEN', key.feed_values, field))
end

-- Drop one host's records. The caller accounts for their size.
local function drop_records(fields)
  for _, field in ipairs(fields) do
    redis.call('HDEL', key.feed_values, field)
    redis.call('ZREM', key.feed_order, field)
  end
  redis.call('DEL', key.feed_fields)
  if redis.call('EXISTS', key.feed_values) == 0 then redis.call('SREM', key.feeds, arg.feed) end
end
