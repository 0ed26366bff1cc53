// Package raw is the engine of package backends, in the contract's own types.
// Adapters use it directly.
package raw

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/httptool"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Backend is a named set of offers. It is safe for concurrent use.
type Backend struct {
	name     string
	audience *audience
	// Gate, if set, sees each call before any middleware, and may add headers to it or refuse it. It is set before the backend is served.
	Gate func(context.Context, *pb.Call) error

	// writing is held for a whole change, and mu only while it is applied, so
	// that calls never wait for an Update's function.
	writing sync.Mutex
	mu      sync.RWMutex
	offers  map[Key]Offer
	skipped []*pb.Omission
	timeout time.Duration
	traits  Traits
	// middleware is never changed in place.
	middleware []Middleware
	// condition and lacksOffers are an adapter's.
	condition   Condition
	lacksOffers bool
	// version is derived from the fields above when it is first needed.
	version *version
}

// Handle is what a backends.Backend is made of. It lets an adapter hand out its
// Backend under the public type, which has none of these methods.
type Handle struct{ backend *Backend }

// Handle returns a handle of b.
func (b *Backend) Handle() Handle { return Handle{b} }

// Backend returns the backend that h stands for.
func (h Handle) Backend() *Backend { return h.backend }

// version is what is derived from one state of the offers.
type version struct {
	offers      map[Key]Offer
	warnings    []warning
	manifest    *pb.Manifest
	digest      string
	readers     readers
	routes      []httptool.Route
	lacksOffers bool
	// standsIn marks the copy of an earlier version that an instance serves in place of a refused one.
	standsIn bool
	// stale is closed at the next change.
	stale chan struct{}
}

// warning is what a tool's author should know of its declaration.
type warning struct{ tool, text string }

// New returns a backend that offers nothing.
func New(name string) (*Backend, error) {
	if err := contract.CheckName(name, contract.MaxBackendName); err != nil {
		return nil, fmt.Errorf("backend %q: %w", name, err)
	}
	return &Backend{name: name, audience: newAudience(), offers: map[Key]Offer{}}, nil
}

// Name returns the backend's name.
func (b *Backend) Name() string { return b.name }

var errDuplicate = errors.New("it is declared twice")

// Add declares one more offer.
func (b *Backend) Add(offer Offer) error {
	err := offer.check()
	if err == nil {
		b.change(func() { err = insert(b.offers, offer) })
	}
	if err != nil {
		return fmt.Errorf("%s: %w", offer.key(), err)
	}
	return nil
}

func insert(offers map[Key]Offer, offer Offer) error {
	if offers[offer.key()] != nil {
		return errDuplicate
	}
	if tool, ok := offer.(Tool); ok {
		if err := tool.checkApp(offers); err != nil {
			return err
		}
	}
	offers[offer.key()] = offer
	return nil
}

// Remove withdraws an offer, if there is one. Its running calls go on.
func (b *Backend) Remove(key Key) { b.change(func() { delete(b.offers, key) }) }

// Traits are what a manifest says of the backend as a whole.
type Traits struct {
	Instructions   string
	CallerAffinity bool
	// Timeout, if set, is the time of a call whose tool declares none.
	Timeout time.Duration
}

// Replace swaps all offers in one step. One that is invalid joins skipped.
func (b *Backend) Replace(offers []Offer, skipped []*pb.Omission, traits Traits) {
	valid, omitted := sift(offers, skipped)
	b.change(func() { b.offers, b.skipped, b.traits, b.lacksOffers = valid, omitted, traits, false })
}

// sift returns the valid offers, and skipped with an omission for each of the others.
func sift(offers []Offer, skipped []*pb.Omission) (valid map[Key]Offer, omitted []*pb.Omission) {
	valid = make(map[Key]Offer, len(offers))
	omit := func(name, reason string) {
		omitted = append(omitted, &pb.Omission{Name: ValidText(name), Reason: ValidText(reason)})
	}
	for _, omission := range skipped {
		omit(omission.GetName(), omission.GetReason())
	}
	for _, offer := range offers {
		err := offer.check()
		if err == nil {
			err = insert(valid, offer)
		}
		if key := offer.key(); err != nil {
			omit(key.Name, fmt.Sprintf("invalid %s: %v", key.Kind, err))
		}
	}
	return valid, omitted
}

// Update lets edit change a draft, and adopts that in one step unless edit fails.
func (b *Backend) Update(edit func(draft *Backend) error) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	draft := &Backend{name: b.name, audience: b.audience, offers: maps.Clone(b.offers), skipped: b.skipped, timeout: b.timeout, middleware: b.middleware}
	if err := edit(draft); err != nil {
		return err
	}
	b.apply(func() {
		b.offers, b.skipped, b.timeout, b.middleware = maps.Clone(draft.offers), draft.skipped, draft.timeout, draft.middleware
	})
	return nil
}

// SetTimeout says how long calls may take. Zero leaves it to the frontend.
func (b *Backend) SetTimeout(timeout time.Duration) { b.change(func() { b.timeout = timeout }) }

func (b *Backend) change(edit func()) {
	b.writing.Lock()
	defer b.writing.Unlock()
	b.apply(edit)
}

func (b *Backend) apply(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	if b.version != nil {
		close(b.version.stale)
		b.version = nil
	}
}

// Manifest returns the current manifest, which must not be modified, and its digest.
func (b *Backend) Manifest() (manifest *pb.Manifest, digest string) {
	current := b.current()
	return current.manifest, current.digest
}

func (b *Backend) current() *version {
	b.mu.RLock()
	current := b.version
	b.mu.RUnlock()
	if current != nil {
		return current
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.version == nil {
		b.version = b.derive()
	}
	return b.version
}

func (b *Backend) derive() *version {
	v := &version{stale: make(chan struct{}), lacksOffers: b.lacksOffers, manifest: &pb.Manifest{
		Skipped: append(b.condition.omissions(b.name), b.skipped...), Outage: ValidText(b.condition.Outage), Timeout: Duration(cmp.Or(b.traits.Timeout, b.timeout)),
		Instructions: ValidText(b.traits.Instructions), CallerAffinity: b.traits.CallerAffinity, KeepsAddedHeaders: true,
	}}
	v.offers, v.readers.apps = maps.Clone(b.offers), map[string]ReadFunc{}
	byName := func(a, b Key) int { return cmp.Or(strings.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind)) }
	for _, key := range slices.SortedFunc(maps.Keys(b.offers), byName) {
		b.offers[key].addTo(v)
	}
	v.readers.sort()
	v.digest = digestOf(v.manifest)
	return v
}

func digestOf(manifest *pb.Manifest) string {
	// Each entry was encoded once when it was checked.
	encoded, _ := proto.MarshalOptions{Deterministic: true}.Marshal(manifest)
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:])
}

func (b *Backend) find(kind Kind, name string) Offer {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.offers[Key{kind, name}]
}

// Reads reports whether a URI is one of the backend's resources, or fits one of its templates or prefixes.
func (b *Backend) Reads(uri string) bool { return b.Reader(uri).read != nil }

// Reader finds what reads a URI.
func (b *Backend) Reader(uri string) Reader { return b.current().reader(uri) }

func (v *version) reader(uri string) Reader {
	if resource, ok := v.offers[Key{KindResource, uri}].(Resource); ok {
		return Reader{resource.Read, resource.Declared.GetScopes()}
	}
	return v.readers.find(uri)
}

// Owns reports whether a frontend lets the backend notify for a URI, unless another backend has a better claim.
func (b *Backend) Owns(uri string) bool {
	return b.Reads(uri) || slices.ContainsFunc(b.current().readers.prefixes, func(p Prefix) bool { return strings.HasPrefix(uri, p.Declared.GetPrefix()) })
}

// Duration converts a time for the contract, in which zero is unset.
func Duration(d time.Duration) *durationpb.Duration {
	if d == 0 {
		return nil
	}
	return durationpb.New(d)
}
