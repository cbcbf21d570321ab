-- "active", "revoked", or false for a stranger.
local standings = {}
local function standing_of(host)
  if standings[host] == nil then standings[host] = redis.call('HGET', key.hosts, host) end
  return standings[host]
end

local function is_active(host) return standing_of(host) == 'active' end
