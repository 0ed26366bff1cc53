package task

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// redisTimeout bounds a command. One that carries a large part gets a second more for each bytesPerSecond.
const (
	redisTimeout   = 2 * time.Second
	bytesPerSecond = 4 << 20
)

var errRedisDown = errors.New("the latest probe of Redis has failed")

// redisStore keeps each record in a hash, with sorted sets beside them. All
// lie in one slot of a Cluster, so that one script can change them together.
type redisStore struct {
	client redis.UniversalClient
	prefix string
	up     func() bool
	// longest is how long a sorted set outlasts its last change.
	longest time.Duration
}

func (s redisStore) recordKey(key string) string   { return s.prefix + "task:" + key }
func (s redisStore) dueKey() string                { return s.prefix + "due" }
func (s redisStore) backendKey(name string) string { return s.prefix + "backend:" + name }

// newScript returns a script that has the time of Redis, in milliseconds, as "now". So the replicas' clocks need not agree on a lease.
func newScript(body string) *redis.Script {
	return redis.NewScript(`
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
` + body)
}

// run gives a command time for carrying size bytes.
func (s redisStore) run(ctx context.Context, size int, script *redis.Script, keys []string, args ...any) *redis.Cmd {
	if !s.up() {
		return redis.NewCmdResult(nil, errRedisDown)
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout+time.Duration(size/bytesPerSecond)*time.Second)
	defer cancel()
	return script.Run(ctx, s.client, keys, args...)
}

// loadScript returns how overdue the record is, its revision, itself, and the parts named from ARGV[4] on.
var loadScript = newScript(`
local fields = redis.call('HMGET', KEYS[1], 'over', 'revision', 'record', unpack(ARGV, 4))
local due = redis.call('ZSCORE', KEYS[2], ARGV[1])
if not fields[2] then
	if due then redis.call('ZREM', KEYS[2], ARGV[1]) end
	return {}
end
if not due and fields[1] == '0' then
	redis.call('ZADD', KEYS[2], now + ARGV[2], ARGV[1])
	redis.call('PEXPIRE', KEYS[2], ARGV[3])
end
fields[1] = tostring(due and now - due + 1 or 0)
for i = 4, #ARGV do fields[i] = fields[i] or '' end
return fields`)

func (s redisStore) load(ctx context.Context, key string, parts []Part, lease time.Duration) (found stored, err error) {
	args := []any{key, lease.Milliseconds(), s.longest.Milliseconds()}
	for _, name := range parts {
		args = append(args, string(name))
	}
	fields, err := s.run(ctx, len(parts)*bytesPerSecond, loadScript, []string{s.recordKey(key), s.dueKey()}, args...).StringSlice()
	if err != nil {
		return found, err
	} else if len(fields) != 3+len(parts) {
		return found, ErrMissing
	}
	overdue, _ := strconv.ParseInt(fields[0], 10, 64) // The script wrote it.
	found = stored{overdue: time.Duration(overdue) * time.Millisecond, revision: fields[1], record: []byte(fields[2]), parts: map[Part][]byte{}}
	for i, name := range parts {
		if value := fields[3+i]; value != "" {
			found.parts[name] = []byte(value)
		}
	}
	return found, nil
}

// saveScript returns a word for its outcome, and then the finished tasks that no longer have
// room. A script that the client has sent twice finds its own revision, and counts as done.
// It uses only the commands that a fleet without tasks needs too, so that an operator's ACL need not change.
var saveScript = newScript(`
local record, due, ofBackend, unfinished, finished = unpack(KEYS)
local key, previous, revision, over, dueIn, lifetime, longest, limit, keep = unpack(ARGV, 1, 9)
local current = redis.call('HGET', record, 'revision') or ''
if current == revision then return {'saved'} elseif current ~= previous then return {'changed'} end
local function range(set, from, to, skip, count) return redis.call('ZRANGEBYSCORE', set, from, to, 'LIMIT', skip, count) end
if limit ~= '0' and #range(unfinished, now, '+inf', limit - 1, 1) > 0 then return {'many'} end
redis.call('HSET', record, 'revision', revision, 'over', over)
for i = 10, #ARGV, 2 do
	if ARGV[i + 1] == '' then redis.call('HDEL', record, ARGV[i]) else redis.call('HSET', record, ARGV[i], ARGV[i + 1]) end
end
redis.call('PEXPIRE', record, lifetime)
local function add(set, score, stale)
	redis.call('ZADD', set, score, key)
	for _, other in ipairs(stale and range(set, '-inf', stale, 0, 2) or {}) do redis.call('ZREM', set, other) end
	redis.call('PEXPIRE', set, longest)
end
if over == '0' then
	add(due, now + dueIn)
	add(ofBackend, now + lifetime, now)
	add(unfinished, now + lifetime, now)
	return {'saved'}
end
for _, set in ipairs({due, ofBackend, unfinished}) do redis.call('ZREM', set, key) end
redis.call('ZREM', finished, key)
local dropped = range(finished, '-inf', '+inf', 0, #range(finished, '-inf', '+inf', keep - 1, 2))
for _, other in ipairs(dropped) do redis.call('ZREM', finished, other) end
add(finished, now, now - longest)
return {'saved', unpack(dropped)}`)

var dropScript = redis.NewScript(`for _, key in ipairs(KEYS) do redis.call('PEXPIRE', key, 0) end return 1`)

func (s redisStore) save(ctx context.Context, w write) error {
	keys := []string{s.recordKey(w.key), s.dueKey(), s.backendKey(w.backend), s.prefix + "unfinished:" + w.owner, s.prefix + "finished:" + w.owner}
	args := []any{
		w.key, w.previous, w.revision, w.over, w.due.Milliseconds(), w.lifetime.Milliseconds(), max(s.longest, w.lifetime).Milliseconds(), w.limit, w.keepFinished,
		"record", w.record, "holder", w.holder, "leased", w.leased,
	}
	size := 0
	for name, value := range w.parts {
		args, size = append(args, string(name), value), size+len(value)
	}
	reply, err := s.run(ctx, size, saveScript, keys, args...).StringSlice()
	switch {
	case err != nil:
		return err
	case reply[0] == "changed":
		return errChanged
	case reply[0] == "many":
		return errTooMany
	case len(reply) > 1:
		_ = s.run(ctx, 0, dropScript, s.recordKeys(reply[1:])) // If this fails, they still expire.
	}
	return nil
}

func (s redisStore) recordKeys(keys []string) []string {
	names := make([]string, len(keys), len(keys)+1)
	for i, key := range keys {
		names[i] = s.recordKey(key)
	}
	return names
}

// renewScript has the records as its keys, and last the set of due times. From ARGV[3] on, it has each one's key and holder.
var renewScript = newScript(`
local held, due, renewed = {}, KEYS[#KEYS], false
for i = 1, #KEYS - 1 do
	local holder, leased = unpack(redis.call('HMGET', KEYS[i], 'holder', 'leased'))
	held[i] = holder == ARGV[2 * i + 2] and 1 or 0
	if held[i] == 1 and leased == '1' then renewed = redis.call('ZADD', due, now + ARGV[1], ARGV[2 * i + 1]) end
end
if renewed then redis.call('PEXPIRE', due, ARGV[2]) end
return held`)

func (s redisStore) renew(ctx context.Context, keys, holders []string, lease time.Duration) ([]bool, error) {
	args := []any{lease.Milliseconds(), s.longest.Milliseconds()}
	for i, key := range keys {
		args = append(args, key, holders[i])
	}
	return s.run(ctx, 0, renewScript, append(s.recordKeys(keys), s.dueKey()), args...).BoolSlice()
}

var dueScript = newScript(`return redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', now, 'LIMIT', 0, ARGV[1])`)

func (s redisStore) due(ctx context.Context, limit int) ([]string, error) {
	return s.run(ctx, 0, dueScript, []string{s.dueKey()}, limit).StringSlice()
}

var countScript = newScript(`
local counts = {}
for i, set in ipairs(KEYS) do counts[i] = redis.call('ZCOUNT', set, now, '+inf') end
return counts`)

func (s redisStore) count(ctx context.Context, backends []string) (map[string]int, error) {
	counts, keys := map[string]int{}, make([]string, len(backends))
	if len(backends) == 0 {
		return counts, nil
	}
	for i, backend := range backends {
		keys[i] = s.backendKey(backend)
	}
	found, err := s.run(ctx, 0, countScript, keys).Int64Slice()
	for i, count := range found {
		counts[backends[i]] = int(count)
	}
	return counts, err
}
