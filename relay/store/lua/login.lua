-- Log a host in unless it is an older copy, and begin a new epoch if Redis may have lost writes.
-- include clock
-- include presence
local standing = redis.call('HGET', key.hosts, arg.host)
if standing ~= 'active' then return {standing or 'lost', ''} end

-- A mark is "count proof". The host's own are in more_args.
local mark = redis.call('HGET', key.state, 'mark:' .. arg.host) or ''
local function is_behind()
  if arg.oldest_count == '' or mark == '' then return false end
  for _, own in ipairs(more_args) do
    if own == mark then return false end
  end
  return tonumber(string.match(mark, '^%d+')) >= tonumber(arg.oldest_count)
end
if is_behind() or (arg.yields == '1' and presence_of(arg.host).online) then
  redis.call('PUBLISH', arg.channel, 'knock ' .. arg.host)
  return {'copy', mark}
end

local state = redis.call('HMGET', key.state, 'epoch', 'tick', 'run', 'durable', 'began')
local epoch, tick, same_run = state[1], tonumber(state[2]) or 0, state[3] == arg.run
local durable = state[4] == '1' and arg.durable == '1'
local microseconds = time[1] * 1000000 + time[2]

local function may_have_lost_writes()
  if not epoch or tick < tonumber(arg.highest_tick) then return true end
  -- An epoch's ticks start from the clock, so one from another epoch can also show that Redis went back:
  -- a backup may bring back an epoch that had already ended.
  local seen = tonumber(arg.seen_tick)
  if tick < seen and (arg.seen_epoch == epoch or seen <= microseconds) then return true end
  -- A Redis that doesn't name its run may have restarted whenever a replica had to connect.
  if arg.run == '' then return tonumber(state[5]) < tonumber(arg.connected_since) end
  return not same_run and not durable
end

set_presence(arg.host, arg.lease, arg.instance, arg.session)
redis.call('DEL', key.packets)
redis.call('HDEL', key.call_bytes, arg.host)
if may_have_lost_writes() then
  epoch, tick = arg.spare_epoch, math.max(tick + 1, microseconds)
  redis.call('HSET', key.state, 'epoch', epoch, 'tick', tick, 'began', microseconds, 'durable', arg.durable)
elseif same_run and not durable then
  redis.call('HSET', key.state, 'durable', 0)
end
redis.call('HSET', key.state, 'run', arg.run)
redis.call('PUBLISH', arg.channel, 'hosts')
return {'ok', tick, epoch, mark}
