-- KEYS: bitmap, counter, next bitmap, next counter, rotation lock, and for an upload two more.
-- ARGV: operation, longest possible bitmap, half the window in ms (0: never rotate), operands.
-- Replies {status, bitmap length, count, sliding, result}.
local bitmap, counter, next_bitmap, next_counter, lock = unpack(KEYS)
local operation, longest, half_window = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local FIRST = 4

local function exists(...) return redis.call('EXISTS', ...) > 0 end

local function lock_rotation()
  local now = redis.call('TIME')
  local millis = string.format('%.0f', now[1] * 1000 + math.floor(now[2] / 1000))
  return redis.call('SET', lock, millis, 'PX', half_window, 'NX')
end

local sliding = exists(next_bitmap, next_counter, lock)

if operation == 'create' and not sliding and not exists(bitmap, counter) then
  redis.call('MSET', bitmap, '', counter, 0)
  if half_window ~= '0' then
    redis.call('MSET', next_bitmap, '', next_counter, 0)
    sliding = lock_rotation()
  end
end

local function reply(status, result)
  local count = redis.call('GET', counter) or 0
  return {status, redis.call('STRLEN', bitmap), count, sliding and 1 or 0, result or ''}
end

if operation == 'swap' then
  if sliding then return reply('sliding') end
  if redis.call('STRLEN', KEYS[6]) ~= tonumber(ARGV[FIRST]) then return reply('lost') end
  redis.call('RENAME', KEYS[6], bitmap)
  redis.call('PERSIST', bitmap)
  redis.call('SET', counter, ARGV[FIRST + 1])
  return reply('ok')
end

if not exists(bitmap) then return reply((sliding or exists(counter)) and 'lost' or 'missing') end
if sliding and not exists(next_bitmap) then return reply('lost') end
if half_window ~= '0' and not sliding then return reply('plain') end

-- The string ends at its highest set bit, so its length says roughly what m was. One key is left
-- out of the odds, since the empty key sets bit 0 alone.
local length, count = redis.call('STRLEN', bitmap), tonumber(redis.call('GET', counter) or 0)
if length > longest or (length / longest) ^ math.max(count - 1, 0) < 1e-12 then
  return reply('misfit')
end

if half_window ~= '0' and (operation == 'insert' or operation == 'query') and lock_rotation() then
  redis.call('RENAME', next_bitmap, bitmap)
  redis.call('MSET', counter, redis.call('GET', next_counter) or 0, next_bitmap, '', next_counter, 0)
end

local operations = {}

function operations.create() end

function operations.describe() end

function operations.query()
  local hashes, answers = tonumber(ARGV[FIRST]), {}
  for first = FIRST + 1, #ARGV, hashes do
    local answer = '1'
    for i = first, first + hashes - 1 do
      if redis.call('GETBIT', bitmap, ARGV[i]) == 0 then
        answer = '0'
        break
      end
    end
    answers[#answers + 1] = answer
  end
  return table.concat(answers)
end

function operations.insert()
  local hashes, sets, new = tonumber(ARGV[FIRST]), {}, 0
  for first = FIRST + 1, #ARGV, hashes do
    for i = 0, hashes - 1 do
      local at = 4 * i
      sets[at + 1], sets[at + 2], sets[at + 3], sets[at + 4] = 'SET', 'u1', ARGV[first + i], '1'
    end
    if math.min(unpack(redis.call('BITFIELD', bitmap, unpack(sets)))) == 0 then new = new + 1 end
    if sliding then redis.call('BITFIELD', next_bitmap, unpack(sets)) end
  end
  redis.call('INCRBY', counter, new)
  if sliding then redis.call('INCRBY', next_counter, new) end
  return new
end

function operations.read()
  return redis.call('GETRANGE', bitmap, ARGV[FIRST], ARGV[FIRST + 1])
end

-- BITOP on a whole bitmap would stall the server, so one piece is merged in two scratch keys.
function operations.merge()
  local offset, piece = ARGV[FIRST], ARGV[FIRST + 1]
  for _, target in ipairs(sliding and {bitmap, next_bitmap} or {bitmap}) do
    local stored = redis.call('GETRANGE', target, offset, offset + #piece - 1)
    redis.call('MSET', KEYS[6], piece, KEYS[7], stored)
    redis.call('BITOP', 'OR', KEYS[6], KEYS[6], KEYS[7])
    redis.call('SETRANGE', target, offset, redis.call('GET', KEYS[6]))
  end
  redis.call('DEL', KEYS[6], KEYS[7])
end

function operations.raise_count()
  if count < tonumber(ARGV[FIRST]) then redis.call('SET', counter, ARGV[FIRST]) end
end

return reply('ok', operations[operation]())
