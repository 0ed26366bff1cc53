package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// The fields of a session's state.
const (
	levelField      = "level"
	closedField     = "closed"
	negotiatedField = "hello"
	// streamField holds the id of the newest stream.
	streamField = "stream"
	// endedField holds that of a stream which has closed. Clearing streamField
	// instead could wipe out the mark of its successor.
	endedField = "ended"
	// subscribedField is followed by a URI.
	subscribedField = "sub:"
)

const (
	storeTimeout   = 500 * time.Millisecond
	memorySessions = 100_000
)

var errRedisDown = errors.New("not connected to Redis")

// state is what a session has changed since it began.
type state map[string]string

// streaming reports whether the session has an open stream, as far as the store knows.
func (s state) streaming() bool { return s[streamField] != "" && s[streamField] != s[endedField] }

// filter is what a session hears of: all lists, and the resources that it subscribed to.
func (s state) filter() wire.Filter {
	filter := wire.Filter{Tools: true, Prompts: true, Resources: true}
	for name := range s {
		if uri, subscribed := strings.CutPrefix(name, subscribedField); subscribed {
			filter.URIs = append(filter.URIs, uri)
		}
	}
	return filter
}

// Store holds the state of sessions. A session that has changed nothing has none.
type Store interface {
	// load returns the named fields that are set, or with no names all of them.
	load(ctx context.Context, id string, names ...string) (state, error)
	// save sets fields, removes those whose value is empty, and sets the lifetime.
	save(ctx context.Context, id string, lifetime time.Duration, fields state) error
	// identity is bound into session ids, so that none outlives a store in memory.
	identity() string
}

// NewStore returns a store in Redis, or with a nil client one in memory. up
// says whether Redis is worth trying.
func NewStore(client redis.UniversalClient, prefix string, up func() bool) Store {
	if client != nil {
		return redisStore{client, prefix + ":v1:session:", up}
	}
	sessions, _ := simplelru.NewLRU[string, remembered](memorySessions, nil) // It fails only for a size below one.
	return &memoryStore{id: rand.Text(), sessions: sessions}
}

type redisStore struct {
	client redis.UniversalClient
	prefix string
	up     func() bool
}

func (redisStore) identity() string { return "" }

func (s redisStore) load(ctx context.Context, id string, names ...string) (state, error) {
	if !s.up() {
		return nil, errRedisDown
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	if len(names) == 0 {
		return s.client.HGetAll(ctx, s.prefix+id).Result()
	}
	values, err := s.client.HMGet(ctx, s.prefix+id, names...).Result()
	fields := state{}
	for i, value := range values {
		if text, set := value.(string); set {
			fields[names[i]] = text
		}
	}
	return fields, err
}

var saveScript = redis.NewScript(`
for i = 2, #ARGV, 2 do
  if ARGV[i + 1] == '' then
    redis.call('HDEL', KEYS[1], ARGV[i])
  else
    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 1])
  end
end
return redis.call('PEXPIRE', KEYS[1], ARGV[1])`)

// save tries even if Redis seems down: a stream may hear that it is back before the registry does.
func (s redisStore) save(ctx context.Context, id string, lifetime time.Duration, fields state) error {
	ctx, cancel := context.WithTimeout(ctx, 2*storeTimeout)
	defer cancel()
	args := []any{lifetime.Milliseconds()}
	for name, value := range fields {
		args = append(args, name, value)
	}
	return saveScript.Run(ctx, s.client, []string{s.prefix + id}, args...).Err()
}

type memoryStore struct {
	id       string
	mu       sync.Mutex
	sessions *simplelru.LRU[string, remembered]
}

type remembered struct {
	fields state
	until  time.Time
}

func (s *memoryStore) identity() string { return s.id }

// current needs mu.
func (s *memoryStore) current(id string) state {
	if found, ok := s.sessions.Get(id); ok && time.Now().Before(found.until) {
		return found.fields
	}
	return state{}
}

func (s *memoryStore) load(_ context.Context, id string, names ...string) (state, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.current(id)
	if len(names) == 0 {
		return maps.Clone(all), nil
	}
	fields := state{}
	for _, name := range names {
		if all[name] != "" {
			fields[name] = all[name]
		}
	}
	return fields, nil
}

func (s *memoryStore) save(_ context.Context, id string, lifetime time.Duration, fields state) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.current(id)
	maps.Copy(all, fields)
	maps.DeleteFunc(all, func(_, value string) bool { return value == "" })
	s.sessions.Add(id, remembered{all, time.Now().Add(lifetime)})
	if oldest, found, _ := s.sessions.GetOldest(); time.Now().After(found.until) {
		s.sessions.Remove(oldest)
	}
	return nil
}
