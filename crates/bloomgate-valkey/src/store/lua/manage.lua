
-- Whether this process has been a replica, and is not the one that was trusted with the part.
local function took_over()
  local trusted = string.match(redis.call('HGET', state, 'life') or '', '^[^:]*')
  return trusted ~= process() and bytes_replicated() ~= '0'
end

-- KEYS: state, then keys whose presence shows that the part once existed.
function operations.inspect()
  local addresses = redis.call('HGET', state, 'addresses') or ''
  local remains = redis.call('EXISTS', unpack(KEYS))
  local problem = trouble()
  local successor = problem == 'history' and took_over()
  return {problem or 'ok', manifest(),
    {stored_incarnation or '', replid, process(), successor and 1 or 0, addresses, remains, now()}}
end

-- Refuses unless the part is as `inspect` found it. Operands: its incarnation and the replication
-- id then, and 1 to overrule a deposition.
local function as_inspected(operation)
  return function()
    if not primary then return refuse('replica') end
    if (stored_incarnation or '') ~= ARGV[FIRST] or replid ~= ARGV[FIRST + 1] then
      return refuse('changed')
    end
    if deposed and ARGV[FIRST + 2] ~= '1' then return refuse('deposed') end
    return operation()
  end
end

-- KEYS: state, log. Further operands: the manifest and this node's addresses. Unsettled writes stay.
operations.reset = as_inspected(function()
  redis.call('HSET', state, 'incarnation', incarnation, 'version', 0, 'manifest', ARGV[FIRST + 3],
    'replid', replid, 'life', life(), 'addresses', ARGV[FIRST + 4], 'log_start', 0, 'log_end', 0)
  redis.call('HDEL', state, 'deposed')
  redis.call('UNLINK', KEYS[2])
  return ok()
end)

-- KEYS: state, log.
operations.erase = as_inspected(function()
  return ok(redis.call('UNLINK', unpack(KEYS)))
end)

-- Stops another primary from answering. Operand: the process that takes over.
function operations.depose()
  if not (primary and stored_incarnation) or process() == ARGV[FIRST] then return ok(0) end
  redis.call('HSET', state, 'deposed', 1)
  return ok(1)
end

-- Moves the part up by one version. Operand: that version's manifest.
operations.install = admitted(1, math.huge, function()
  if stored_version < version then
    redis.call('HSET', state, 'version', version, 'manifest', ARGV[FIRST])
  end
  return {'ok', manifest(), ''}
end)

-- KEYS: state, chunks. Operands: each chunk's last offset.
operations.allocate = admitted(0, 0, function()
  for i = 2, #KEYS do
    -- A script is checked against maxmemory only at its first write.
    if redis.call('EXISTS', KEYS[i]) == 1 then redis.call('UNLINK', KEYS[i]) end
    redis.call('SETRANGE', KEYS[i], ARGV[FIRST + i - 2], '\0')
  end
  return ok()
end)

-- KEYS: state, chunks. With no incarnation, it removes what an erased part left behind.
local function unlink_chunks() return ok(redis.call('UNLINK', unpack(KEYS, 2))) end

function operations.release()
  if incarnation ~= '' then return admitted(0, 0, unlink_chunks)() end
  return stored_incarnation and refuse('changed') or unlink_chunks()
end

-- KEYS: state, chunk, scratch. Operands: the chunk's length, and bits to add or nothing.
operations.merge = admitted(0, 0, function()
  if redis.call('STRLEN', KEYS[2]) ~= tonumber(ARGV[FIRST]) then return refuse('lost') end
  if ARGV[FIRST + 1] then
    redis.call('SET', KEYS[3], ARGV[FIRST + 1])
    redis.call('BITOP', 'OR', KEYS[2], KEYS[2], KEYS[3])
    redis.call('DEL', KEYS[3])
  end
  return ok()
end)

return operations[ARGV[1]]()
