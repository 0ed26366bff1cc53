package registry

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const redisTimeout = 2 * time.Second

var (
	//go:embed store.lua
	source string
	script = redis.NewScript(source)

	errNoManifest = errors.New("the manifest is not in Redis")
)

// store keeps the fleet's instances in Redis. store.lua describes the keys.
type store struct {
	client       redis.UniversalClient
	prefix       string
	lease, grace int64
}

func newStore(options Options) *store {
	return &store{options.Redis, options.RedisPrefix + ":v1:{registry}:", options.Lease.Milliseconds(), options.CrashGrace.Milliseconds()}
}

func (s *store) run(ctx context.Context, operation, manifestKey string, args ...any) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	keys := []string{"clock", "instances", "leases", "changes", "gone", "manifest:" + manifestKey}
	for i := range keys {
		keys[i] = s.prefix + keys[i]
	}
	reply, err := script.Run(ctx, s.client, keys, append([]any{operation, s.lease, s.grace}, args...)...).StringSlice()
	if err == nil && len(reply) == 0 {
		err = errors.New("an empty reply")
	}
	if err != nil {
		return nil, fmt.Errorf("%s the registry: %w", operation, err)
	}
	return reply, nil
}

// put takes or renews a lease, and reports whether that is news to the fleet.
// A manifest whose Created is zero gets Redis's time. When adopting, a replica
// speaks for the instance, which therefore stays gone if it has deregistered.
func (s *store) put(ctx context.Context, a announcement, r record, m *manifest, adopting bool) (changed bool, err error) {
	args := []any{a.key(), []byte(wire.Marshal(r)), m.Created, adopting}
	reply, err := s.run(ctx, "write", a.manifestKey(), args...)
	if err == nil && reply[0] == "manifest" {
		reply, err = s.run(ctx, "write", a.manifestKey(), append(args, m.body, []byte(wire.Marshal(m.Inherited)))...)
	}
	return err == nil && reply[0] == "changed", err
}

func (s *store) remove(ctx context.Context, key string) error {
	_, err := s.run(ctx, "leave", "", key)
	return err
}

// update is what has happened since a cursor. Its times are Redis's, in microseconds.
type update struct {
	now, epoch, version int64
	// full says that changes holds every instance.
	full    bool
	changes []change
	// overdue holds the instances whose lease has lapsed, and since how long.
	overdue map[string]time.Duration
}

type change struct {
	key     string
	version int64
	removed bool
	record  record
	// created is that of its manifest.
	created int64
}

func (s *store) read(ctx context.Context, from cursor) (*update, error) {
	reply, err := s.run(ctx, "read", "", from.epoch, from.version)
	if err != nil {
		return nil, err
	}
	u := &update{now: number(reply[0]), epoch: number(reply[1]), version: number(reply[2]), overdue: map[string]time.Duration{}}
	u.full = u.epoch != from.epoch
	lapsed := 2 * number(reply[3])
	for pair := range slices.Chunk(reply[4:4+lapsed], 2) {
		u.overdue[pair[0]] = time.Duration(u.now-number(pair[1])) * time.Microsecond
	}
	for triple := range slices.Chunk(reply[4+lapsed:], 3) {
		c := change{key: triple[0], version: number(triple[1]), removed: triple[2] == ""}
		created, encoded, _ := strings.Cut(triple[2], " ")
		// A record that cannot be read fails to open, which is reported.
		_ = json.Unmarshal([]byte(encoded), &c.record)
		c.created = number(created)
		u.changes = append(u.changes, c)
	}
	return u, nil
}

// manifest returns a manifest's body and ages.
func (s *store) manifest(ctx context.Context, key string) (*manifest, error) {
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	fields, err := s.client.HGetAll(ctx, s.prefix+"manifest:"+key).Result()
	if err != nil {
		return nil, fmt.Errorf("read a manifest: %w", err)
	}
	m := &manifest{body: []byte(fields["body"])}
	if m.Created = number(fields["created"]); m.Created == 0 || json.Unmarshal([]byte(fields["ages"]), &m.Inherited) != nil {
		return nil, errNoManifest
	}
	return m, nil
}

// number reads a time or a count, which is exact as a float. What is neither is zero.
func number(text string) int64 {
	value, _ := strconv.ParseFloat(text, 64)
	return int64(value)
}
