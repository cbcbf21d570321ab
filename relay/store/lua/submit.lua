-- Store an envelope. The step "begin" makes the same checks, and only opens the list for its chunks.
-- include session
-- include envelopes
-- include quota
local it = envelope(1, arg.name)
local size, deadline, later_chunks = tonumber(arg.size), tonumber(arg.deadline), tonumber(arg.later_chunks)
local tracked = arg.tracked == '1'
local account_bytes, mailbox_bytes, receipt_bytes, senders_bytes, senders_count = unpack(redis.call('HMGET',
  key.state, 'bytes', 'bytes:' .. it.receiver, 'receipt_bytes', 'sent_bytes:' .. it.sender, 'sent:' .. it.sender))
-- Receipts let senders settle what they hold, so a few always pass.
local reserved = not tracked and arg.step == 'store'
  and (receipt_bytes or 0) + size <= tonumber(arg.receipt_reserve)

-- A sender that holds over half of a limit leaves the last of it to the other hosts.
local function exceeds(wanted, limit, senders)
  local kept = tonumber(senders or 0) > limit / 2 and math.floor(limit / arg.kept_share) or 0
  return wanted > limit - kept
end

local function is_full()
  return exceeds((account_bytes or 0) + size, quota('bytes', arg.account_bytes), senders_bytes)
    or exceeds((mailbox_bytes or 0) + size, arg.mailbox_bytes, senders_bytes)
    or exceeds(redis.call('ZCARD', key.deadlines) + 1, quota('messages', arg.account_messages), senders_count)
    or exceeds(redis.call('ZCARD', it.order) + 1, arg.mailbox_messages, senders_count)
    -- No fate may go to make room: without it, an envelope that was claimed would pass for expired.
    or (tracked and redis.call('ZCOUNT', key.fates, now, '+inf') >= quota('fates', arg.account_fates))
end

-- An unfinished upload is listed as its key and its size, until it stalls.
local function may_upload()
  local others, announced = redis.call('ZRANGEBYSCORE', key.uploads, now, '+inf'), size
  for _, upload in ipairs(others) do announced = announced + string.match(upload, '%d+$') end
  return #others < tonumber(arg.account_uploads)
    and (account_bytes or 0) + announced <= quota('bytes', arg.account_bytes)
end

local function refusal()
  local receiver = redis.call('HGET', key.hosts, it.receiver)
  if not receiver then return 'unknown_host' end
  if receiver == 'revoked' then return 'host_revoked' end
  if deadline <= now then return 'expired' end
  if not reserved and is_full() then return 'mailbox_full' end
  if later_chunks > 0 and redis.call('LLEN', key.upload) ~= later_chunks + 1 then return 'interrupted' end
  return nil
end

-- A refusal tells the sender that the envelope was never stored, so a repeat must not get one.
local repeated = redis.call('EXISTS', it.fate) == 1 or deadline_of(it) ~= nil
local refused = not repeated and refusal()
if refused then return answer(refused, 0) end
local online = presence_of(it.receiver).online and 1 or 0
if repeated then return answer('repeated', online) end

if arg.step == 'begin' then
  if not may_upload() then return answer('crowded', 0) end
  redis.call('RPUSH', key.upload, '') -- stands in for the first chunk
  redis.call('PEXPIRE', key.upload, arg.upload_timeout)
  redis.call('ZREMRANGEBYSCORE', key.uploads, 0, now - 1)
  redis.call('ZADD', key.uploads, now + arg.upload_timeout, arg.listing)
  redis.call('PEXPIRE', key.uploads, arg.upload_timeout)
  return answer('begun', online)
end

-- When memory is full, Redis refuses a script whose first write adds, and lets one that deleted go on.
if reserved then redis.call('HDEL', key.first_chunks, it.name) end
redis.call('HSET', key.first_chunks, it.name, arg.first_chunk)
if tracked then
  -- A query takes a missing fate for "never stored" until the sender's own deadline is that long past, so
  -- the fate goes by that deadline even where the envelope's is cut short.
  local remembered = math.min(deadline, now + arg.longest_lifetime) + arg.retention
  redis.call('SET', it.fate, 'waiting', 'PX', remembered - now)
  redis.call('ZADD', key.fates, remembered, it.name)
else
  redis.call('HINCRBY', key.state, 'receipt_bytes', size)
end
if later_chunks > 0 then
  redis.call('RENAME', key.upload, it.chunks)
  redis.call('PERSIST', it.chunks)
  redis.call('ZREM', key.uploads, arg.listing)
end
redis.call('HSET', key.waiting, it.name, string.format('%.0f %.0f %s %.0f', size, now, arg.tracked, later_chunks))
redis.call('ZADD', key.deadlines, math.min(deadline, now + arg.lifetime), it.name)
redis.call('ZADD', it.order, redis.call('HINCRBY', key.state, 'tick', 1), it.name)
redis.call('HINCRBY', key.state, 'bytes', size)
redis.call('HINCRBY', key.state, 'bytes:' .. it.receiver, size)
redis.call('HINCRBY', key.state, 'sent_bytes:' .. it.sender, size)
redis.call('HINCRBY', key.state, 'sent:' .. it.sender, 1)
redis.call('PUBLISH', arg.channel, 'mail ' .. it.receiver)
return answer('stored', online)
