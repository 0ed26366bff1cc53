-- The registry's operations on Redis. Times are Redis's own, in microseconds.
-- An instance is named "<backend>/<id>".

-- Hash. "epoch" is since when Redis has been in use without a break or a lost key, and
-- "version" the time of the last change.
local clock = KEYS[1]
-- Hash of instance to "<its manifest's creation> <record>", or "" once it has deregistered.
local instances = KEYS[2]
-- Sorted sets of instances: by the end of the lease, the last change, and the time of deregistering.
-- The last also holds a farewell for each process that deregistered: "<instance> <a digest of its secret>".
local leases, changes, gone = KEYS[3], KEYS[4], KEYS[5]
-- Hash of "created", "body" and "ages". It expires unless an instance renews it.
local manifest = KEYS[6]
-- A key that lacks its mark has been lost since it was last repaired. The two differ,
-- so that no reader finds a value for the one in "changes" and takes it for an instance.
local hashMark, setMark = 'intact', 'intact-set'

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

--- Takes or renews a lease. Answers "left", "manifest" (send the body too), "same" or "changed".
--- The last two are followed by the manifest's creation and ages, unless those are the ones given.
---@param instance string
---@param record string
---@param stamp string a part of the record that only a renewal shares with the record before it
---@param farewell string the process's member of "gone"
---@param created string the manifest's creation, or "0" for now
---@param probed string "1" if a replica speaks for the instance, or "0"
---@param body string? sent only after the answer "manifest"
---@param ages string?
---@return string[]
local function write(instance, record, stamp, farewell, created, probed, body, ages)
  local before = redis.call('HGET', instances, instance)
  if not before or before == '' then
    local leftAt = tonumber(redis.call('ZSCORE', gone, farewell))
    if (probed == '1' and (before or leftAt)) or (leftAt and now - leftAt < leaseMs * 1000) then
      return { 'left' }
    end
  end
  local stored, rewritten = redis.call('HGET', manifest, 'created'), false
  -- The older time wins, so that names keep their owners after Redis lost its data.
  if not stored or (created ~= '0' and tonumber(created) < tonumber(stored)) then
    if not body then
      return { 'manifest' }
    end
    stored, rewritten = created ~= '0' and created or advance(), true
    redis.call('HSET', manifest, 'created', stored, 'body', body, 'ages', ages)
  end
  redis.call('PEXPIRE', manifest, 2 * leaseMs + graceMs)
  local lease = tonumber(redis.call('ZSCORE', leases, instance))
  redis.call('ZADD', leases, text(now + leaseMs * 1000), instance)
  local reply = { 'same' }
  local renewal = before and before:find(stored .. ' ', 1, true) == 1 and before:find(stamp, 1, true)
  if rewritten or not (renewal and lease and lease > now) then
    redis.call('HSET', instances, instance, stored .. ' ' .. record)
    redis.call('ZADD', changes, advance(), instance)
    redis.call('ZREM', gone, instance, farewell)
    reply[1] = 'changed'
  end
  if stored ~= created then
    reply[2], reply[3] = stored, redis.call('HGET', manifest, 'ages')
  end
  return reply
end

--- Records a deregistration. Answers "same" or "changed".
---@param instance string
---@param farewell string
---@param wasMember string "1", or "0" if the instance's secret could not be checked, so that its record must stay
---@return string[]
local function leave(instance, farewell, wasMember)
  redis.call('ZADD', gone, 'NX', text(now), farewell)
  if wasMember == '0' or redis.call('HGET', instances, instance) == '' then
    return { 'same' }
  end
  redis.call('HSET', instances, instance, '')
  redis.call('ZADD', changes, advance(), instance)
  redis.call('ZREM', leases, instance)
  redis.call('ZADD', gone, text(now), instance)
  return { 'changed' }
end

--- If a key was lost, as by eviction, rebuilds the sets from "instances" and starts a new epoch.
--- Every replica then reads all that is left, and writes what is missing.
local function repair()
  if redis.call('HGET', instances, hashMark) and redis.call('ZSCORE', leases, setMark)
    and redis.call('ZSCORE', changes, setMark) and redis.call('ZSCORE', gone, setMark) then
    return
  end
  local version, all = advance(), redis.call('HGETALL', instances)
  for i = 1, #all, 2 do
    if all[i] ~= hashMark then
      redis.call('ZADD', changes, 'NX', version, all[i])
      redis.call('ZADD', all[i + 1] == '' and gone or leases, 'NX', text(now), all[i])
    end
  end
  redis.call('HSET', instances, hashMark, '')
  redis.call('ZADD', leases, '+inf', setMark)
  redis.call('ZADD', gone, '+inf', setMark)
  redis.call('ZADD', changes, 0, setMark)
  redis.call('HSET', clock, 'epoch', version)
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
  repair()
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
