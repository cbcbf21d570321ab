-- In a Cluster, lets an account keep its epoch when its slot migrates.
-- `runs` is a digest of the run ids of all primaries, stored in the field 'company'. If it is what it was when
-- the account was last known to be whole, no server that the account passed through has restarted or failed over.
local state = redis.call('HMGET', key.state, 'epoch', 'run', 'company')
local same_run, same_runs = state[2] == arg.run, state[3] == arg.runs
if not state[1] or (same_run and same_runs) then return end

if same_run or same_runs then
  redis.call('HSET', key.state, 'run', arg.run, 'company', arg.runs)
  if arg.durable == '0' then redis.call('HSET', key.state, 'durable', 0) end
else
  -- The next login decides, even if the slot has by then gone back to the run that it came from.
  redis.call('HDEL', key.state, 'run', 'company')
end
