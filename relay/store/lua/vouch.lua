-- In a Cluster, lets an account keep its epoch when its slot migrates.
-- The company is the runs of all primaries. If it is still what it was when the account was last known to be
-- whole, then no server that the account can have passed through has restarted or failed over.
local state = redis.call('HMGET', key.state, 'epoch', 'run', 'company')
local same_run, same_company = state[2] == arg.run, state[3] == arg.company
if not state[1] or (same_run and same_company) then return end

if same_run or same_company then
  redis.call('HSET', key.state, 'run', arg.run, 'company', arg.company)
  if arg.durable == '0' then redis.call('HSET', key.state, 'durable', 0) end
else
  -- The next login decides, even if the slot has by then gone back to the run that it came from.
  redis.call('HDEL', key.state, 'run', 'company')
end
