package membership_test

import (
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	. "github.com/mcpfront/mcpfront/frontend/internal/membership" //nolint:revive // The tests speak of little else.
)

// redis does in memory what the registry's script does, so that a test can choose the order of
// everything. The script itself is tested against a real Redis, in the package registry.
type redis struct {
	down           bool
	epoch, version int64
	instances      map[Key]stored
	leases         map[Key]time.Time
	changes        map[Key]int64
	farewells      map[string]time.Time
	manifests      map[ManifestKey]catalog.Age
	// damaged says that a key has been lost since the last repair.
	damaged bool
}

type stored struct {
	Instance
	created int64
	left    bool
}

var redisKeys = []string{"clock", "instances", "leases", "changes", "gone", "manifests"}

func newRedis() *redis {
	r := &redis{}
	r.lose(redisKeys...)
	return r
}

func (r *redis) lose(keys ...string) {
	for _, key := range keys {
		r.damaged = r.damaged || key != "manifests"
		switch key {
		case "instances":
			r.instances = map[Key]stored{}
		case "leases":
			r.leases = map[Key]time.Time{}
		case "changes":
			r.changes = map[Key]int64{}
		case "gone":
			r.farewells = map[string]time.Time{}
		case "manifests":
			r.manifests = map[ManifestKey]catalog.Age{}
		}
	}
}

func (r *redis) advance() int64 {
	r.version = max(time.Now().UnixMicro(), r.version+1)
	return r.version
}

func (r *redis) write(instance Instance, age catalog.Age, probed bool) (_ catalog.Age, left bool) {
	before, known := r.instances[instance.Key]
	if leftAt, saidFarewell := r.farewells[instance.Secret]; !known || before.left {
		if probed && (known || saidFarewell) || saidFarewell && time.Since(leftAt) < lease {
			return age, true
		}
	}
	kept, isKept := r.manifests[instance.ManifestKey()]
	rewritten := !isKept || age.Created != 0 && age.Created < kept.Created
	if rewritten {
		if kept = age; age.Created == 0 {
			kept.Created = r.advance()
		}
		r.manifests[instance.ManifestKey()] = kept
	}
	if now := (stored{Instance: instance, created: kept.Created}); rewritten || now != before || !r.leases[instance.Key].After(time.Now()) {
		r.instances[instance.Key], r.changes[instance.Key] = now, r.advance()
		delete(r.farewells, instance.Secret)
	}
	r.leases[instance.Key] = time.Now().Add(lease)
	return kept, false
}

func (r *redis) leave(erasure Erasure) {
	if _, said := r.farewells[erasure.Secret]; !said {
		r.farewells[erasure.Secret] = time.Now()
	}
	if erasure.WasMember && !r.instances[erasure.Key].left {
		r.instances[erasure.Key], r.changes[erasure.Key] = stored{left: true}, r.advance()
		delete(r.leases, erasure.Key)
	}
}

func (r *redis) repair() {
	r.epoch, r.damaged = r.advance(), false
	for key, value := range r.instances {
		if _, has := r.changes[key]; !has {
			r.changes[key] = r.epoch
		}
		if _, has := r.leases[key]; !has && !value.left {
			r.leases[key] = time.Now()
		}
	}
}

type cursor struct{ epoch, version int64 }

func (r *redis) read(from cursor) (*Reading, cursor) {
	if r.damaged {
		r.repair()
	}
	reading := &Reading{Full: from.epoch != r.epoch, Left: map[Key]time.Time{}, Overdue: map[Key]time.Time{}}
	for key, end := range r.leases {
		if !end.After(time.Now()) {
			reading.Overdue[key] = end
		}
	}
	for key, version := range r.changes {
		switch value, known := r.instances[key]; {
		case !known || !reading.Full && version <= from.version:
		case value.left:
			reading.Left[key] = time.UnixMicro(version)
		default:
			reading.Records = append(reading.Records,
				Record{Instance: value.Instance, Changed: time.UnixMicro(version), Made: time.UnixMicro(value.created), Created: value.created})
		}
	}
	return reading, cursor{r.epoch, r.version}
}
