package legacy

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	readTimeout  = 500 * time.Millisecond
	writeTimeout = time.Second
)

var errRedisDown = errors.New("not connected to Redis")

// redisStore keeps each session's state in a hash, and each owner's idle sessions
// in a sorted set. On a Cluster these lie in different slots, so a script uses one key.
type redisStore struct {
	client redis.UniversalClient
	prefix string
	up     func() bool
}

func (redisStore) identity() string { return "" }

func (s redisStore) sessionKey(id string) string { return s.prefix + "session:" + id }

func (s redisStore) load(ctx context.Context, id string, names ...string) (state, error) {
	if !s.up() {
		return nil, errRedisDown
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if len(names) == 0 {
		return s.client.HGetAll(ctx, s.sessionKey(id)).Result()
	}
	values, err := s.client.HMGet(ctx, s.sessionKey(id), names...).Result()
	fields := state{}
	for i, value := range values {
		if text, set := value.(string); set {
			fields[names[i]] = text
		}
	}
	return fields, err
}

// eval runs a script even if Redis seems down, because s.up may learn late that it is back.
func (s redisStore) eval(ctx context.Context, script *redis.Script, key string, args ...any) *redis.Cmd {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return script.Run(ctx, s.client, []string{key}, args...)
}

// newEditScript returns a script that runs body on a session's hash, and then sets the
// hash's lifetime to ARGV[1]. The scripts use only commands that docs/fleet.md
// tells operators to allow, so fields cannot be counted with HLEN.
func newEditScript(body string) *redis.Script {
	return redis.NewScript(`
local key = KEYS[1]
local function has(name) return redis.call('HGET', key, name) end
local function named(prefix)
  local all, names = redis.call('HGETALL', key), {}
  for i = 1, #all, 2 do
    if all[i]:sub(1, #prefix) == prefix then names[#names + 1] = all[i] end
  end
  return names
end` + body + `
redis.call('PEXPIRE', key, ARGV[1])
return 1`)
}

var setScript = newEditScript(`
redis.call('HSET', key, ARGV[2], ARGV[3])`)

func (s redisStore) set(ctx context.Context, id string, lifetime time.Duration, name, value string) error {
	return s.eval(ctx, setScript, s.sessionKey(id), lifetime.Milliseconds(), name, value).Err()
}

var subscribeScript = newEditScript(`
local name, limit = 'sub:' .. ARGV[2], tonumber(ARGV[3])
if not has(name) and #named('sub:') >= limit then return 0 end
redis.call('HSET', key, name, '1')`)

func (s redisStore) subscribe(ctx context.Context, id string, lifetime time.Duration, uri string, limit int) error {
	added, err := s.eval(ctx, subscribeScript, s.sessionKey(id), lifetime.Milliseconds(), uri, limit).Bool()
	if err == nil && !added {
		return errTooManyURIs
	}
	return err
}

var unsubscribeScript = newEditScript(`
local uri, limit = ARGV[2], tonumber(ARGV[3])
redis.call('HDEL', key, 'sub:' .. uri)
if not has('stream') and #named('unsub:') < limit then
  redis.call('HSET', key, 'unsub:' .. uri, '1')
end`)

func (s redisStore) unsubscribe(ctx context.Context, id string, lifetime time.Duration, uri string, limit int) error {
	return s.eval(ctx, unsubscribeScript, s.sessionKey(id), lifetime.Milliseconds(), uri, limit).Err()
}

var attachScript = newEditScript(`
if not has('stream') then
  for i = 4, #ARGV, 2 do
    if not has(ARGV[i]) and not has('un' .. ARGV[i]) then redis.call('HSET', key, ARGV[i], ARGV[i + 1]) end
  end
  for _, name in ipairs(named('unsub:')) do redis.call('HDEL', key, name) end
elseif ARGV[2] == '1' then
  redis.call('HSET', key, 'stream', ARGV[3])
end`)

func (s redisStore) attach(ctx context.Context, id string, lifetime time.Duration, known state, replace bool) error {
	args := []any{lifetime.Milliseconds(), replace, known[streamField]}
	for name, value := range known {
		args = append(args, name, value)
	}
	return s.eval(ctx, attachScript, s.sessionKey(id), args...).Err()
}

var detachScript = newEditScript(`
if has('stream') == ARGV[2] then redis.call('HSET', key, 'ended', ARGV[2]) end`)

func (s redisStore) detach(ctx context.Context, id string, lifetime time.Duration, stream string) error {
	return s.eval(ctx, detachScript, s.sessionKey(id), lifetime.Milliseconds(), stream).Err()
}

func (s redisStore) renew(ctx context.Context, id string, lifetime time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	return s.client.PExpire(ctx, s.sessionKey(id), lifetime).Err()
}

// retireScript adds a session to an owner's set, and returns those that it has removed
// for being over the limit. It removes at most two, so that a set shrinks gradually to a
// limit that was lowered. Sessions that have expired sort first, and so are removed first.
var retireScript = redis.NewScript(`
local key, id, limit = KEYS[1], ARGV[1], tonumber(ARGV[4])
redis.call('ZREM', key, id)
local excess = #redis.call('ZRANGEBYSCORE', key, '-inf', '+inf', 'LIMIT', limit - 1, 2)
local removed = redis.call('ZRANGEBYSCORE', key, '-inf', '+inf', 'LIMIT', 0, excess)
redis.call('ZADD', key, ARGV[2], id)
for _, other in ipairs(removed) do redis.call('ZREM', key, other) end
redis.call('PEXPIRE', key, ARGV[3])
return removed`)

// forgetScript deletes a session's hash if [state.idle] holds for it.
var forgetScript = redis.NewScript(`
local closed, stream, ended = unpack(redis.call('HMGET', KEYS[1], 'closed', 'stream', 'ended'))
if closed or not stream or stream == ended then redis.call('PEXPIRE', KEYS[1], 0) end
return 1`)

func (s redisStore) retire(ctx context.Context, owner, id string, expires time.Time, longest time.Duration, limit int) error {
	digest := sha256.Sum256([]byte(owner))
	key := s.prefix + "idle:" + hex.EncodeToString(digest[:16])
	removed, err := s.eval(ctx, retireScript, key, id, expires.UnixMicro(), longest.Milliseconds(), limit).StringSlice()
	for _, other := range removed {
		err = errors.Join(err, s.eval(ctx, forgetScript, s.sessionKey(other)).Err())
	}
	return err
}
