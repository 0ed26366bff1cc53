package task

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/redis/go-redis/v9"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/seal"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// parallel bounds the records that one request or sweep changes at once.
	parallel = 16
	// finishedShare is how many finished tasks of a caller are kept for each unfinished one that it may have.
	finishedShare = 10
	// afterlife is how long a record outlasts its task, so that a sweep can record that the task has expired.
	afterlife = time.Minute
)

// The purposes for which values are sealed.
const (
	ofID     = "task-id"
	ofRecord = "task-record"
	ofRun    = "task-run"
	ofPart   = "task-part"
)

var (
	// errUnknown says that an id was never given to this caller.
	errUnknown = errors.New("there is no such task")
	// ErrExpired says that task_ttl is over.
	ErrExpired = errors.New("the task has expired")
	// ErrMissing says that the store has no record for a genuine id.
	ErrMissing = errors.New("the task is not on record")
	// ErrFull refuses a new task, or answers, on a replica without Redis.
	ErrFull = errors.New("without Redis, tasks are kept in memory, and they hold all that max_bytes_in_flight allows; try again later")

	errUnreadable = errors.New("the task's record was written by a later release, or under another secret")
)

// Options set a keeper up. None has a default.
type Options struct {
	Keys *seal.Keys
	Hub  *subscribe.Hub
	// Redis is nil for a single replica, whose tasks take up to MemoryBytes. RedisUp says whether it is worth trying.
	Redis       redis.UniversalClient
	RedisPrefix string
	RedisUp     func() bool
	MemoryBytes int
	// Happened is told of each event, by the replica that has recorded it.
	Happened func(*Record, Event)

	Lease, CrashGrace, TTL        time.Duration
	MaxPerCaller, MaxMessageBytes int
}

// Keeper is safe for concurrent use.
type Keeper struct {
	Options
	store store
	// abandoned says that no client will read a record again.
	abandoned atomic.Bool
	// unfinished holds the latest count of each backend's unfinished tasks.
	unfinished atomic.Pointer[map[string]int]
}

// New returns a keeper. It needs [Keeper.Sweep] to run.
func New(options Options) *Keeper {
	k := &Keeper{Options: options, store: newMemoryStore(options.MemoryBytes)}
	if options.Redis != nil {
		k.store = redisStore{options.Redis, options.RedisPrefix + ":v1:{tasks}:", options.RedisUp, options.TTL + afterlife}
	}
	k.unfinished.Store(&map[string]int{})
	return k
}

// Abandon is for a replica that has served its last request. If the records go with it, their runs are told to stop.
func (k *Keeper) Abandon() { k.abandoned.Store(k.Redis == nil) }

// keyOf returns the name of a task's record. Without authentication the id is all that a client needs, so it is not stored in the clear.
func keyOf(id string) string { return digest(id) }

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// Topic returns the topic on which the changes of a task are announced.
func Topic(id string) string { return topic.Task(keyOf(id)) }

// Draft returns the record of a call that may become a task. Nothing is stored until an instance reports that it has.
// The id is sealed to the owner, so that any replica can tell a task whose record is lost from one that never was.
func (k *Keeper) Draft(origin Origin) *Record {
	origin.Created = time.Now()
	origin.Expires = origin.Created.Add(k.TTL)
	origin.ID = k.Keys.SealText(nil, origin.Expires, ofID, origin.Owner.Caller().Key)
	return &Record{Format: format, Origin: origin, Phase: Offered, Run: 1, Updated: origin.Created}
}

// RunOf returns what an instance is given for the run that a record has on offer. It needs the part Checkpoint.
func (k *Keeper) RunOf(r *Record) *pb.TaskRun {
	return &pb.TaskRun{
		Id: r.ID, Run: r.Run, Record: k.Keys.Seal(wire.Marshal(r), time.Time{}, ofRun, keyOf(r.ID)), Checkpoint: r.part(Checkpoint),
		Ttl: durationpb.New(time.Until(r.Expires)), Lease: durationpb.New(k.Lease), MaxOutcomeBytes: uint64(max(k.MaxMessageBytes, 0)),
	}
}

// Check returns an error unless the caller with this key may use an id. That is [ErrExpired] if the id was theirs and has expired.
func (k *Keeper) Check(id, callerKey string) error {
	switch _, err := k.Keys.OpenText(id, ofID, callerKey); {
	case errors.Is(err, seal.ErrExpired):
		return ErrExpired
	case err != nil:
		return errUnknown
	}
	return nil
}

// Load returns a task's record with the named parts.
func (k *Keeper) Load(ctx context.Context, id string, parts ...Part) (*Record, error) {
	return k.load(ctx, keyOf(id), parts...)
}

func (k *Keeper) load(ctx context.Context, key string, parts ...Part) (*Record, error) {
	found, err := k.store.load(ctx, key, parts, k.Lease)
	if err != nil {
		return nil, err
	}
	r, err := k.open(found.record, ofRecord, key)
	if err != nil {
		return nil, err
	}
	r.revision, r.overdue, r.parts = found.revision, found.overdue, make(map[Part][]byte, len(parts))
	for name, sealed := range found.parts {
		if r.parts[name], err = k.Keys.Open(sealed, ofPart, key, string(name)); err != nil {
			return nil, errUnreadable
		}
	}
	return r, nil
}

func (k *Keeper) open(sealed []byte, purpose, key string) (*Record, error) {
	r := &Record{}
	encoded, err := k.Keys.Open(sealed, purpose, key)
	if err != nil || json.Unmarshal(encoded, r) != nil || r.Format != format {
		return nil, errUnreadable
	}
	return r, nil
}

// Change applies edit to a task's record with the named parts, and saves it. It does so
// again if somebody else has changed the record meanwhile, and returns what was saved.
func (k *Keeper) Change(ctx context.Context, id string, edit func(*Record), parts ...Part) (*Record, error) {
	for {
		r, err := k.Load(ctx, id, parts...)
		if err != nil {
			return nil, err
		}
		edit(r)
		if err := k.save(ctx, r); !errors.Is(err, errChanged) {
			return r, err
		}
	}
}

// save stores a record if it has changed, and announces that. It returns errChanged if the stored one has changed too.
func (k *Keeper) save(ctx context.Context, r *Record) error {
	if !r.dirty {
		return nil
	}
	key := keyOf(r.ID)
	w := write{
		key: key, previous: r.revision, revision: rand.Text()[:12], owner: digest(r.Owner.identity()), backend: r.Backend,
		record: k.Keys.Seal(wire.Marshal(r), time.Time{}, ofRecord, key), parts: map[Part][]byte{},
		over: r.Phase.Over(), due: k.dueIn(r), lifetime: max(time.Until(r.Expires), 0) + afterlife, keepFinished: k.MaxPerCaller * finishedShare,
	}
	if w.leased = r.Phase == Running; w.leased || r.Phase == Asking {
		w.holder = holderMark(r.Backend, r.Holder, r.Run)
	}
	if len(r.events) > 0 && r.events[0] == started {
		w.limit = k.MaxPerCaller
	}
	if w.refusable = w.limit > 0 || r.grown; w.over && r.Sizes[Outcome] == 0 {
		w.pinned = k.Lease
	}
	for _, name := range r.changed {
		if w.parts[name] = nil; len(r.parts[name]) > 0 {
			w.parts[name] = k.Keys.Seal(r.parts[name], time.Time{}, ofPart, key, string(name))
		}
	}
	if err := k.store.save(ctx, w); err != nil {
		return err
	}
	for _, event := range r.events {
		k.Happened(r, event)
	}
	r.revision, r.changed, r.events, r.dirty = w.revision, nil, nil, false
	// Whoever waits also reads the record after a gap of the bus.
	_ = topic.Publish(context.WithoutCancel(ctx), k.Hub, topic.Task(key), nil)
	return nil
}

// dueIn returns when a sweep is to look at an unfinished task again.
func (k *Keeper) dueIn(r *Record) time.Duration {
	switch {
	case r.Phase == Running || r.Phase == Offered:
		return k.Lease
	case r.Phase == Waiting && !r.NeedsOwner:
		return max(time.Until(r.NotBefore), 0)
	case !r.AnswerBy.IsZero() && r.AnswerBy.Before(r.Expires):
		return time.Until(r.AnswerBy)
	}
	return time.Until(r.Expires)
}
