-- Keep this host's latest mark, by which a copy of its home finds that it is behind.
-- include session
local field = 'mark:' .. arg.host
redis.call('HDEL', key.state, field) -- deleting first lets it through when memory is full
redis.call('HSET', key.state, field, arg.stamp)
return answer()
