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

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
)

// discardDelay lets a replica fetch a manifest whose record it has just read.
const discardDelay = time.Second

var (
	//go:embed store.lua
	source string
	script = redis.NewScript(source)

	errNoManifest = errors.New("the manifest is not in Redis")
)

// store holds the commands by which Redis keeps the fleet's instances. store.lua describes the keys.
type store struct {
	client           redis.UniversalClient
	keys             *seal.Keys
	prefix           string
	leaseMs, graceMs int64
}

func newStore(options Options) *store {
	return &store{
		client: options.Redis, keys: options.Keys, prefix: options.RedisPrefix + ":v1:{registry}:",
		leaseMs: options.Lease.Milliseconds(), graceMs: options.CrashGrace.Milliseconds(),
	}
}

func (s *store) manifestKey(key membership.ManifestKey) string {
	return s.prefix + "manifest:" + key.Backend + "/" + key.Digest
}

func (s *store) run(ctx context.Context, operation string, manifest membership.ManifestKey, args ...any) ([]string, error) {
	p := s.prefix
	keys := []string{p + "clock", p + "instances", p + "leases", p + "changes", p + "gone", s.manifestKey(manifest)}
	reply, err := script.Run(ctx, s.client, keys, append([]any{operation, s.leaseMs, s.graceMs}, args...)...).StringSlice()
	if err == nil && len(reply) == 0 {
		err = errors.New("an empty reply")
	}
	if err != nil {
		return nil, fmt.Errorf("%s the registry: %w", operation, err)
	}
	return reply, nil
}

// lease is an instance that is alive.
type lease struct {
	membership.Instance
	// manifest gets Redis's time if its Created is zero.
	manifest *membership.Manifest
	// probed says that a replica speaks for the instance, which therefore stays gone if it has deregistered.
	probed bool
}

// write takes or renews a lease, and reports whether that is news to the fleet. If Redis has another age for the manifest, it sets age.
func (s *store) write(ctx context.Context, l lease, age *catalog.Age) (news bool, err error) {
	sealed := newRecord(l.Instance, s.keys)
	args := []any{nameOf(l.Key), []byte(wire.Marshal(sealed)), sealed.Stamp, farewell(l.Instance, s.keys), l.manifest.Created, l.probed}
	reply, err := s.run(ctx, "write", l.ManifestKey(), args...)
	if err == nil && reply[0] == "manifest" {
		reply, err = s.run(ctx, "write", l.ManifestKey(), append(args, l.manifest.Body, []byte(wire.Marshal(l.manifest.Inherited)))...)
	}
	switch {
	case err != nil:
		return false, err
	case reply[0] == "left":
		return false, membership.ErrLeft
	case len(reply) == 3:
		stored, err := parseAge(reply[1], reply[2])
		if err != nil {
			return false, err
		}
		*age = stored
	}
	return reply[0] == "changed", nil
}

// leave records a deregistration, and reports whether that is news to the fleet.
func (s *store) leave(ctx context.Context, erasure membership.Erasure) (news bool, err error) {
	reply, err := s.run(ctx, "leave", membership.ManifestKey{}, nameOf(erasure.Key), farewell(erasure.Instance, s.keys), erasure.WasMember)
	return err == nil && reply[0] == "changed", err
}

// discard lets a manifest expire soon. The renewal of an instance that does have it keeps it, or puts it back.
func (s *store) discard(ctx context.Context, key membership.ManifestKey) error {
	return s.client.PExpire(ctx, s.manifestKey(key), discardDelay).Err()
}

// cursor is how far a replica has read Redis. The zero value asks for everything.
type cursor struct {
	// epoch and version are times of Redis's clock, in microseconds.
	epoch, version int64
	lastFull       time.Time
}

// update is what has happened since a cursor.
type update struct {
	membership.Reading
	cursor cursor
	// intactFor is how long Redis has been in use without losing a key.
	intactFor time.Duration
	// unreadable names the backends of the records that this replica's secrets do not open.
	unreadable []string
}

func (s *store) read(ctx context.Context, from cursor) (*update, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(unhurried))
	defer cancel()
	reply, err := s.run(ctx, "read", membership.ManifestKey{}, from.epoch, from.version)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	// local turns a time of Redis's clock into one of this replica's.
	local := func(at string) time.Time {
		return now.Add(time.Duration(number(at)-number(reply[0])) * time.Microsecond)
	}
	u := &update{cursor: cursor{number(reply[1]), number(reply[2]), from.lastFull}, intactFor: now.Sub(local(reply[1]))}
	u.Left, u.Overdue = map[membership.Key]time.Time{}, map[membership.Key]time.Time{}
	if u.Full = u.cursor.epoch != from.epoch; u.Full {
		u.cursor.lastFull = now
	}
	overdue := 2 * number(reply[3])
	for pair := range slices.Chunk(reply[4:4+overdue], 2) {
		u.Overdue[keyOf(pair[0])] = local(pair[1])
	}
	for triple := range slices.Chunk(reply[4+overdue:], 3) {
		key, changed := keyOf(triple[0]), local(triple[1])
		created, encoded, isRecord := strings.Cut(triple[2], " ")
		if !isRecord {
			u.Left[key] = changed
			continue
		}
		var stored record
		_ = json.Unmarshal([]byte(encoded), &stored) // A record that cannot be decoded does not open either.
		if instance, err := stored.open(key, s.keys); err == nil {
			u.Records = append(u.Records,
				membership.Record{Instance: instance, Changed: changed, Made: local(created), Created: number(created)})
		} else if stored.Address != "" {
			u.unreadable = append(u.unreadable, key.Backend)
		}
	}
	return u, nil
}

// manifest returns an encoded manifest and its age, or errNoManifest.
func (s *store) manifest(ctx context.Context, key membership.ManifestKey) ([]byte, catalog.Age, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(unhurried))
	defer cancel()
	fields, err := s.client.HGetAll(ctx, s.manifestKey(key)).Result()
	if err != nil {
		return nil, catalog.Age{}, fmt.Errorf("read a manifest: %w", err)
	}
	age, err := parseAge(fields["created"], fields["ages"])
	return []byte(fields["body"]), age, err
}

func parseAge(created, inherited string) (catalog.Age, error) {
	age := catalog.Age{Created: number(created)}
	if age.Created == 0 || json.Unmarshal([]byte(inherited), &age.Inherited) != nil {
		return catalog.Age{}, errNoManifest
	}
	return age, nil
}

// number reads a time or a count, which is exact as a float. What is neither is zero.
func number(text string) int64 {
	value, _ := strconv.ParseFloat(text, 64)
	return int64(value)
}
