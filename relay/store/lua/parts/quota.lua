-- The account's own quota of something, else the relay's.
local function quota(name, default)
  return tonumber(redis.call('HGET', key.quota, name) or default)
end
