
-- Vouches for the reads that came before it on the same connection.
operations.check = admitted(1, 0, ok)

-- The log is a ring of the hashes inserted. Positions count bytes since the reset.
local LOG_BYTES = 1048576

local function append(log, hashes)
  local position = tonumber(redis.call('HGET', state, 'log_end'))
  if redis.call('EXISTS', log) == 0 then redis.call('HSET', state, 'log_start', position) end
  local offset = position % LOG_BYTES
  local room = LOG_BYTES - offset
  redis.call('SETRANGE', log, offset, string.sub(hashes, 1, room))
  if #hashes > room then redis.call('SETRANGE', log, 0, string.sub(hashes, room + 1)) end
  redis.call('HINCRBY', state, 'log_end', #hashes)
end

-- KEYS: state, log, each key's chunk. Operands: the hashes, the masks, each line's first and last
-- byte. The result is {keys that changed a bit, keys whose chunk is gone}.
operations.insert = admitted(0, 0, function()
  append(KEYS[2], ARGV[FIRST])
  if stored_replid ~= replid then redis.call('HSET', state, 'replid', replid) end
  local call, decode, encode, bor = redis.call, struct.unpack, struct.pack, bit.bor
  local LINE, masks, new, lost = '<iiiiiiiiiiiiiiii', ARGV[FIRST + 1], 0, 0
  for key = 1, #KEYS - 2 do
    local chunk, offset = KEYS[key + 2], ARGV[FIRST + 2 * key]
    local line = call('GETRANGE', chunk, offset, ARGV[FIRST + 2 * key + 1])
    if #line == 64 then
      local a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p = decode(LINE, line)
      local A, B, C, D, E, F, G, H, I, J, K, L, M, N, O, P = decode(LINE, masks, 64 * key - 63)
      local merged = encode(LINE,
        bor(a, A), bor(b, B), bor(c, C), bor(d, D), bor(e, E), bor(f, F), bor(g, G), bor(h, H),
        bor(i, I), bor(j, J), bor(k, K), bor(l, L), bor(m, M), bor(n, N), bor(o, O), bor(p, P))
      if merged ~= line then
        call('SETRANGE', chunk, offset, merged)
        new = new + 1
      end
    else
      -- Writing would bring the chunk back without its other keys.
      lost = lost + 1
    end
  end
  return ok({new, lost})
end)

-- KEYS: state, log. Operands: the position to read from, or -1, and the most bytes to return.
-- The result is {end of the log, the entries or nil if they are not all there}.
operations.poll = admitted(1, math.huge, function()
  local bounds = redis.call('HMGET', state, 'log_start', 'log_end')
  local from, log_end = tonumber(ARGV[FIRST]), tonumber(bounds[2])
  local entries = false
  if from >= math.max(bounds[1], log_end - LOG_BYTES) and from <= log_end then
    local offset = from % LOG_BYTES
    local length = math.min(log_end - from, LOG_BYTES - offset, ARGV[FIRST + 1])
    entries = length == 0 and '' or redis.call('GETRANGE', KEYS[2], offset, offset + length - 1)
    if #entries < length then entries = false end
  end
  return {'ok', stored_version > version and manifest() or '', {log_end, entries}}
end)

-- Operands: a field name and the hashes of a write that may yet commit.
operations.record = admitted(0, 0, function()
  redis.call('HSET', state, ARGV[FIRST], struct.pack('<I8', now()) .. ARGV[FIRST + 1])
  return ok()
end)

-- Operands: field names.
operations.settle = admitted(1, math.huge, function()
  return ok(redis.call('HDEL', state, unpack(ARGV, FIRST)))
end)
