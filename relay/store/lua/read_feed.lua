-- The other hosts' records in some feeds: about one budget of bytes in all. Each feed is given as the keys
-- of its order and its values, and a cursor. Its page is the next cursor, whether there is more, and runs of
-- one host's records. A run is the host, the place of its last record, and each one's key and value.
-- include session
-- include standings
-- include bulk
local BATCH, VALUES_AT_ONCE = 256, 16
local budget, room = tonumber(arg.budget), BATCH

local function read(order, values, cursor)
  if tonumber(cursor) > tick then cursor = '0' end -- it is from data that Redis no longer has
  if budget <= 0 or room <= 0 then return {tonumber(cursor), 1, {}} end
  local found = redis.call('ZRANGEBYSCORE', order, '(' .. cursor, '+inf', 'WITHSCORES', 'LIMIT', 0, room)
  local fields, hosts, places = {}, {}, {}
  room = room - #found / 2
  for i = 1, #found, 2 do
    local host, n = string.sub(found[i], 1, 32), #fields + 1
    if host ~= arg.host and is_active(host) then
      fields[n], hosts[n], places[n] = found[i], host, found[i + 1]
    end
  end

  local runs, fetched = {}, {}
  for i, field in ipairs(fields) do
    if budget <= 0 then return {tonumber(places[i - 1]), 1, runs} end
    local at = (i - 1) % VALUES_AT_ONCE + 1
    if at == 1 then
      fetched = redis.call('HMGET', values, unpack(fields, i, math.min(i + VALUES_AT_ONCE - 1, #fields)))
    end
    if hosts[i] ~= hosts[i - 1] then runs[#runs + 1] = {hosts[i], ''} end
    runs[#runs][2] = places[i]
    push_pair(runs[#runs], string.sub(field, 33), fetched[at])
    budget = budget - #field - #fetched[at]
  end
  return {tonumber(found[#found] or cursor), room == 0 and 1 or 0, runs}
end

local pages = {}
for i, cursor in ipairs(more_args) do pages[i] = read(more_keys[2 * i - 1], more_keys[2 * i], cursor) end
return answer(redis.call('LLEN', key.roster), pages)
