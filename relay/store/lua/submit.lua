-- Store an envelope. The step "begin" makes the same checks, and only opens the list for its chunks.
-- include session
-- include envelopes
local it = envelope(1, arg.name)
local size, deadline, later_chunks = tonumber(arg.size), tonumber(arg.deadline), tonumber(arg.later_chunks)

local function refusal()
  local receiver = redis.call('HGET', key.hosts, it.receiver)
  if not receiver then return 'unknown_host' end
  if receiver == 'revoked' then return 'host_revoked' end
  if deadline <= now then return 'expired' end
  local used = redis.call('HMGET', key.state, 'bytes', 'bytes:' .. it.receiver)
  if (used[1] or 0) + size > tonumber(arg.account_bytes)
    or (used[2] or 0) + size > tonumber(arg.mailbox_bytes)
    or redis.call('ZCARD', key.deadlines) >= tonumber(arg.account_messages)
    or redis.call('ZCARD', it.order) >= tonumber(arg.mailbox_messages) then
    return 'mailbox_full'
  end
  if later_chunks > 0 and redis.call('LLEN', key.upload) ~= later_chunks + 1 then return 'retry' end
  return nil
end

-- A refusal tells the sender that the envelope was never stored, so a repeat must not get one.
local repeated = redis.call('EXISTS', it.fate) == 1 or deadline_of(it) ~= nil
local refused = not repeated and refusal()
if refused then return answer(refused, 0) end
local online = presence_of(it.receiver).online and 1 or 0

if arg.step == 'begin' then
  redis.call('RPUSH', key.upload, '') -- stands in for the first chunk
  redis.call('PEXPIRE', key.upload, arg.upload_timeout)
  return answer('begun', online)
end
if repeated then return answer('repeated', online) end

-- A query takes a missing fate for "never stored" until the sender's own deadline is that long past, so
-- the fate goes by that deadline even where the envelope's is cut short.
local remembered = math.min(deadline, now + arg.longest_lifetime) + arg.retention
redis.call('SET', it.fate, 'waiting', 'PX', remembered - now)
if later_chunks > 0 then
  redis.call('RENAME', key.upload, it.chunks)
  redis.call('PERSIST', it.chunks)
end
redis.call('HSET', key.first_chunks, it.name, arg.first_chunk)
redis.call('HSET', key.waiting, it.name, string.format('%.0f %.0f %.0f', size, now, later_chunks))
redis.call('ZADD', key.deadlines, math.min(deadline, now + arg.lifetime), it.name)
redis.call('ZADD', it.order, redis.call('HINCRBY', key.state, 'tick', 1), it.name)
redis.call('HINCRBY', key.state, 'bytes', size)
redis.call('HINCRBY', key.state, 'bytes:' .. it.receiver, size)
redis.call('PUBLISH', arg.channel, 'mail ' .. it.receiver)
return answer('stored', online)
