-- KEYS[1] is a part's state. ARGV is the operation, the caller's incarnation and version, and
-- then the operands. Every reply is {status, manifest or '', result}.
local state, incarnation, version = KEYS[1], ARGV[2], tonumber(ARGV[3])
local FIRST = 4
local operations = {}

local function field(report, name)
  local _, colon = string.find(report, '\n' .. name .. ':', 1, true)
  return colon and string.match(report, '^[^\r]*', colon + 1)
end

local replication = redis.call('INFO', 'replication')
local replid = field(replication, 'master_replid')
local primary = field(replication, 'role') == 'master'

local function process()
  return field(redis.call('INFO', 'server'), 'run_id') or replid
end

local function bytes_replicated()
  return field(redis.call('INFO', 'stats'), 'total_net_repl_input_bytes') or replid
end

-- This changes when the process restarts or takes any data from another node.
local function life()
  return process() .. ':' .. bytes_replicated()
end

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local stored_incarnation, stored_version, stored_replid, deposed =
  unpack(redis.call('HMGET', state, 'incarnation', 'version', 'replid', 'deposed'))
stored_version = tonumber(stored_version)

-- Why this part's data cannot be trusted, if it cannot.
local function trouble()
  if not primary then return 'replica' end
  if not stored_incarnation then return 'missing' end
  if deposed then return 'deposed' end
  if stored_replid == replid then return nil end
  -- A primary also takes a new id when its first replica comes or its last has gone.
  local never_promoted = string.find(field(replication, 'master_replid2'), '^0+$')
  if never_promoted and redis.call('HGET', state, 'life') == life() then return nil end
  return 'history'
end

local function manifest()
  return redis.call('HGET', state, 'manifest') or ''
end

local function ok(result) return {'ok', '', result or ''} end

local function refuse(status) return {status, '', ''} end

-- Makes an operation that runs only on a trusted part of the caller's incarnation, whose version
-- is at most `behind` below the caller's and at most `ahead` above it.
local function admitted(behind, ahead, operation)
  return function()
    local problem = trouble()
    if problem then return refuse(problem) end
    if stored_incarnation ~= incarnation then return refuse('missing') end
    if stored_version < version - behind or stored_version > version + ahead then
      return {'version', manifest(), ''}
    end
    return operation()
  end
end
