-- A tracked envelope's fate is "waiting", "expired", "revoked", or "claimed" and the claim's token.
local function envelope(index, name)
  return {
    name = name,
    receiver = string.sub(name, 1, 32),
    sender = string.sub(name, 33, 64),
    fate = more_keys[3 * index - 2],
    chunks = more_keys[3 * index - 1],
    order = more_keys[3 * index],
  }
end

-- Why an envelope with this deadline can't be claimed any more, if so.
local function doom(it, deadline)
  if deadline <= now then return 'expired' end
  local standings = redis.call('HMGET', key.hosts, it.receiver, it.sender)
  if standings[1] == 'revoked' or standings[2] == 'revoked' then return 'revoked' end
  return nil
end

-- Nil unless the envelope is waiting.
local function deadline_of(it)
  return tonumber(redis.call('ZSCORE', key.deadlines, it.name) or '')
end

-- Take a waiting envelope out of its mailbox, and return how long it waited. Deleting comes first, so
-- that this works when memory is full.
local function finish(it, fate)
  local size, since, tracked = string.match(redis.call('HGET', key.waiting, it.name), '^(%d+) (%d+) (%d)')
  redis.call('HDEL', key.waiting, it.name)
  redis.call('HDEL', key.first_chunks, it.name)
  redis.call('UNLINK', it.chunks)
  redis.call('ZREM', it.order, it.name)
  redis.call('ZREM', key.deadlines, it.name)
  redis.call('HINCRBY', key.state, 'bytes', -size)
  redis.call('HINCRBY', key.state, 'bytes:' .. it.receiver, -size)
  redis.call('HINCRBY', key.state, 'sent_bytes:' .. it.sender, -size)
  redis.call('HINCRBY', key.state, 'sent:' .. it.sender, -1)
  redis.call('HINCRBY', key.state, 'tick', 1)
  if tracked == '1' then
    redis.call('SET', it.fate, fate, 'XX', 'KEEPTTL')
  else
    redis.call('HINCRBY', key.state, 'receipt_bytes', -size)
  end
  return math.max(0, now - since)
end
