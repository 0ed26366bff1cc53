-- The registry's operations on Redis. Times are Redis's own, in microseconds.
-- An instance is named "<backend>/<id>".

-- Hash. "epoch" is since when Redis has been in use without a break, and
-- "version" the time of the last change.
local clock = KEYS[1]
-- Hash of instance to "<its manifest's creation> <record>", or "" once it has deregistered.
local instances = KEYS[2]
-- Sorted sets of instances: by the end of the lease, the last change, and the time of deregistering.
local leases, changes, gone = KEYS[3], KEYS[4], KEYS[5]
-- Hash of "created", "body" and "ages". It expires unless an instance renews it.
local manifest = KEYS[6]

local operation, leaseMs, graceMs = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

---@param n number
---@return string
local function text(n)
  return string.format('%.0f', n)
end

--- Reads the clock, and starts it if Redis is new or no frontend has come for a lease.
---@return number epoch, number version
local function readClock()
  local fields = redis.call('HMGET', clock, 'epoch', 'version')
  if not fields[1] then
    fields = { text(now), text(now) }
    redis.call('HSET', clock, 'epoch', fields[1], 'version', fields[2])
  end
  redis.call('PEXPIRE', clock, leaseMs)
  return tonumber(fields[1]), tonumber(fields[2])
end

--- Returns a time that is later than every earlier change.
---@return string
local function advance()
  local _, version = readClock()
  local later = text(math.max(now, version + 1))
  redis.call('HSET', clock, 'version', later)
  return later
end

---@param instance string
---@param record string
---@param created string the manifest's creation, or "0" for now
---@param adopting string "1" or "0"
---@param body string? sent only after the answer "manifest"
---@param ages string?
---@return string[]
local function write(instance, record, created, adopting, body, ages)
  local before = redis.call('HGET', instances, instance)
  if before == '' and adopting == '1' then
    return { 'same' }
  end
  local stored = redis.call('HGET', manifest, 'created')
  -- The older time wins, so that names keep their owners after Redis lost its data.
  if not stored or (created ~= '0' and tonumber(created) < tonumber(stored)) then
    if not body then
      return { 'manifest' }
    end
    stored = created ~= '0' and created or advance()
    redis.call('HSET', manifest, 'created', stored, 'body', body, 'ages', ages)
  end
  redis.call('PEXPIRE', manifest, 2 * leaseMs + graceMs)
  local value, lease = stored .. ' ' .. record, redis.call('ZSCORE', leases, instance)
  redis.call('ZADD', leases, text(now + leaseMs * 1000), instance)
  if value == before and lease and tonumber(lease) > now then
    return { 'same' }
  end
  redis.call('HSET', instances, instance, value)
  redis.call('ZADD', changes, advance(), instance)
  redis.call('ZREM', gone, instance)
  return { 'changed' }
end

---@param instance string
---@return string[]
local function leave(instance)
  redis.call('HSET', instances, instance, '')
  redis.call('ZADD', changes, advance(), instance)
  redis.call('ZREM', leases, instance)
  redis.call('ZADD', gone, text(now), instance)
  return { 'changed' }
end

--- Forgets the instances that have been in a set for longer than the grace and a lease.
---@param set string
local function purge(set)
  for _, instance in ipairs(redis.call('ZRANGEBYSCORE', set, '-inf', text(now - (graceMs + leaseMs) * 1000))) do
    redis.call('HDEL', instances, instance)
    redis.call('ZREM', changes, instance)
    redis.call('ZREM', set, instance)
  end
end

--- Returns the time, the epoch, the version and the number of lapsed leases; an
--- instance and its lease's end for each of these; then instance, version and
--- value for each change. A reader of another epoch gets every instance.
---@param knownEpoch string
---@param knownVersion string
---@return string[]
local function read(knownEpoch, knownVersion)
  local epoch, version = readClock()
  local full = tonumber(knownEpoch) ~= epoch
  if full then
    purge(leases)
    purge(gone)
  end
  local lapsed = redis.call('ZRANGEBYSCORE', leases, '-inf', text(now), 'WITHSCORES')
  local reply = { text(now), text(epoch), text(version), text(#lapsed / 2) }
  for _, item in ipairs(lapsed) do
    reply[#reply + 1] = item
  end
  if full or tonumber(knownVersion) ~= version then
    local changed = redis.call('ZRANGEBYSCORE', changes, full and '-inf' or '(' .. knownVersion, '+inf', 'WITHSCORES')
    for i = 1, #changed, 2 do
      local value = redis.call('HGET', instances, changed[i])
      if value then
        reply[#reply + 1] = changed[i]
        reply[#reply + 1] = changed[i + 1]
        reply[#reply + 1] = value
      end
    end
  end
  return reply
end

return ({ write = write, leave = leave, read = read })[operation](unpack(ARGV, 4))
