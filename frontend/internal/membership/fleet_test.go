package membership_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	. "github.com/mcpfront/mcpfront/frontend/internal/membership" //nolint:revive // The tests speak of little else.
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	lease      = 10 * time.Second
	crashGrace = 30 * time.Second
	tick       = lease / 10
	// timeout is the longest that a message is under way.
	timeout = 2 * tick
)

var timing = Timing{Lease: lease, CrashGrace: crashGrace, Refill: lease / 2}

// fleet is some tables, each with what the registry does around it. Every trip over the
// network is a message, and the test chooses when each arrives.
type fleet struct {
	t         *rapid.T
	redis     *redis
	replicas  []*replica
	processes []*process
	underWay  []message
}

type message struct {
	sent   time.Time
	arrive func()
}

// process is an instance. The digest of its manifest is a number that only grows.
type process struct {
	Instance
	// A process that has left answers for another moment, and one that has crashed does not.
	leftAt  time.Time
	crashed bool
}

func (p *process) running() bool { return p.leftAt.IsZero() && !p.crashed }
func (p *process) answers() bool { return !p.crashed && (p.running() || time.Since(p.leftAt) < tick) }

func version(digest string) int {
	number, _ := strconv.Atoi(digest)
	return number
}

type replica struct {
	*Table
	*fleet
	cursor  cursor
	reading bool
	// newest holds the highest version that it has listed for each instance, and sawLeave those that it knows have left.
	newest   map[Key]int
	sawLeave map[Key]bool
}

func (f *fleet) newReplica() *replica {
	return &replica{Table: New(timing), fleet: f, newest: map[Key]int{}, sawLeave: map[Key]bool{}}
}

func (f *fleet) send(arrive func()) { f.underWay = append(f.underWay, message{time.Now(), arrive}) }

func (f *fleet) deliver(i int) {
	m := f.underWay[i]
	f.underWay = slices.Delete(f.underWay, i, i+1)
	m.arrive()
	for _, r := range f.replicas {
		r.carryOut()
	}
}

func (f *fleet) process(key Key) *process {
	return f.processes[slices.IndexFunc(f.processes, func(p *process) bool { return p.Key == key })]
}

// compile makes a manifest with a name that all want, and one that changes with the version.
func (r *replica) compile(key ManifestKey) *Manifest {
	if known := r.Manifest(key); known != nil {
		return known
	}
	others := r.ManifestsOf(key.Backend)
	declared := &pb.Manifest{Prompts: []*pb.Prompt{{Name: "wanted"}, {Name: fmt.Sprint("name", version(key.Digest)%3)}}}
	source := catalog.Source{Backend: key.Backend, Digest: key.Digest, Manifest: catalog.Compile(declared, others)}
	source.Inherited = catalog.Inherit(source.Manifest, others)
	return &Manifest{Source: source}
}

func aged(manifest *Manifest, age catalog.Age) *Manifest {
	copied := *manifest
	copied.Age = age
	return &copied
}

func (r *replica) register(instance Instance) {
	r.send(func() {
		switch q, renewed, err := r.Register(instance); {
		case err != nil:
		case !renewed:
			r.ask(q)
		default:
			r.write(instance, q.Known, false, func(age catalog.Age, leased, _ bool) { r.Renewed(q, leased, age) })
		}
	})
}

func (r *replica) write(instance Instance, manifest *Manifest, probed bool, then func(age catalog.Age, leased, left bool)) {
	r.send(func() {
		age, left, reached := manifest.Age, false, !r.redis.down
		if reached {
			age, left = r.redis.write(instance, age, probed)
		}
		r.send(func() { then(age, reached && !left, left) })
	})
}

func (r *replica) ask(q Question) {
	fail := func() {
		if q.Probe {
			r.Unanswered(q)
		}
	}
	r.send(func() {
		p := r.process(q.Key)
		if !p.answers() {
			r.send(fail)
			return
		}
		answer := p.Instance
		r.send(func() {
			manifest := r.compile(answer.ManifestKey())
			r.write(answer, manifest, q.Probe, func(age catalog.Age, leased, left bool) {
				age.Created = cmp.Or(age.Created, r.redis.advance())
				if left || r.Answered(q, aged(manifest, age), leased) != nil {
					fail()
				}
			})
		})
	})
}

func (r *replica) deregister(instance Instance) {
	r.send(func() {
		erasure, err := r.Deregister(instance)
		if err != nil {
			r.t.Fatalf("%v cannot deregister: %v", instance.Key, err)
		}
		r.sawLeave[instance.Key] = true
		r.erase(erasure)
	})
}

func (r *replica) erase(erasure Erasure) {
	r.send(func() {
		reached := !r.redis.down
		if reached {
			r.redis.leave(erasure)
		}
		r.send(func() { r.Erased(erasure, reached) })
	})
}

// sync reads Redis, unless a reading is under way.
func (r *replica) sync(full bool) {
	if r.reading {
		return
	}
	r.reading = true
	r.send(func() {
		if r.redis.down || full {
			r.cursor = cursor{}
		}
		if r.redis.down {
			r.ReadFailed()
			r.reading = false
			return
		}
		reading, next := r.redis.read(r.cursor)
		r.send(func() {
			for i, record := range reading.Records {
				if known := r.Manifest(record.ManifestKey()); known != nil {
					reading.Records[i].Manifest = known
				} else if age, kept := r.redis.manifests[record.ManifestKey()]; kept && r.Wants(reading, record) {
					reading.Records[i].Manifest = aged(r.compile(record.ManifestKey()), age)
				}
			}
			r.Read(reading)
			for key := range reading.Left {
				r.sawLeave[key] = r.sawLeave[key] || r.newest[key] > 0
			}
			r.cursor, r.reading = next, false
		})
	})
}

func (r *replica) startDue() {
	probes, erasures := r.Due()
	slices.SortFunc(probes, func(a, b Question) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(erasures, func(a, b Erasure) int { return cmp.Compare(a.ID, b.ID) })
	for _, q := range probes {
		r.ask(q)
	}
	for _, erasure := range erasures {
		r.erase(erasure)
	}
}

// carryOut acts on the table's changes, and checks what must hold at every moment.
func (r *replica) carryOut() {
	changes := r.TakeChanges()
	for _, key := range changes.Superseded {
		r.send(func() { delete(r.redis.manifests, key) })
	}
	if changes.Urgent {
		r.startDue()
	}
	for member := range r.Routed() {
		switch now := version(member.Digest); {
		case r.sawLeave[member.Key]:
			r.t.Fatalf("%v is %v after it left", member.Key, member.State)
		case now < r.newest[member.Key]:
			r.t.Fatalf("%v went back from manifest %d to %d", member.Key, r.newest[member.Key], now)
		case now > r.newest[member.Key] && !changes.Reroute:
			r.t.Fatalf("%v got manifest %d, and the owner was not told", member.Key, now)
		default:
			r.newest[member.Key] = now
		}
	}
}

// pass lets a tick go by. The messages that would time out meanwhile arrive first, with all that they cause.
func (f *fleet) pass() {
	if len(f.underWay) > 0 && time.Since(f.underWay[0].sent) >= timeout-tick {
		f.drain()
	}
	time.Sleep(tick)
	for _, r := range f.replicas {
		r.startDue()
		r.sync(false)
		r.carryOut()
	}
}

func (f *fleet) drain() {
	for delivered := 0; len(f.underWay) > 0; delivered++ {
		if f.deliver(0); delivered > 10_000 {
			f.t.Fatal("the messages do not end")
		}
	}
}

// beQuiet runs the fleet without faults or changes. The instances renew, but not all with the same replica.
func (f *fleet) beQuiet(span time.Duration) {
	f.redis.down = false
	for turn := range int(span / tick) {
		for i, p := range f.processes {
			if p.running() && turn%3 == 0 {
				f.replicas[i%len(f.replicas)].register(p.Instance)
			}
		}
		f.pass()
		f.drain()
	}
}

// callable returns the instances that get calls, each with its digest.
func (r *replica) callable() map[Key]string {
	digests := map[Key]string{}
	for member := range r.Routed() {
		if member.State != Lapsed {
			digests[member.Key] = member.Digest
		}
	}
	return digests
}

// owners returns the backend of each name in a replica's catalog.
func (r *replica) owners() map[string]string {
	owners := map[string]string{}
	for _, entry := range catalog.Merge(nil, r.Listed(), &catalog.Overlay{}).View("").Entries(catalog.Prompt) {
		if other, taken := owners[entry.Key]; taken {
			r.t.Fatalf("%s belongs to %s and to %s", entry.Key, other, entry.Backend)
		}
		owners[entry.Key] = entry.Backend
	}
	return owners
}
