// Package task keeps the records of tasks. An instance runs a task and reports on it to any
// frontend, and a client reads the record through any frontend. So no replica matters to a task.
//
// [Record] is the state of one task, and does no I/O. [Keeper] seals records into
// a store, takes the instances' reports, and finds the tasks whose instance has gone.
package task

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// format is the version of a record and its parts. A replica leaves a record of a later format alone.
const format = 1

const (
	// maxLosses bounds how often a task goes on after its instance has died, since the task may be what kills them.
	maxLosses = 3
	// maxHandovers bounds how often it goes on after an orderly shutdown.
	maxHandovers = 20
	// maxRounds bounds a task that keeps asking for input.
	maxRounds = 1000
	// offerPause is the least time between two offers of a run, unless answers have come in between.
	offerPause = time.Second
)

// Phase is how far a task has come. Its values are stored.
type Phase string

// The phases.
const (
	// Offered is a run that an instance has been asked to take. Its work has not begun.
	Offered Phase = "offered"
	Running Phase = "running"
	// Asking waits for the client's answers, and Waiting for the next run to be offered.
	Asking  Phase = "asking"
	Waiting Phase = "waiting"

	Completed Phase = "completed"
	Failed    Phase = "failed"
	Cancelled Phase = "cancelled"
)

// Over reports whether the phase is a final one.
func (p Phase) Over() bool { return p == Completed || p == Failed || p == Cancelled }

// Event is what makes a task change its phase. Its values are the words of the metrics and the audit log.
type Event string

const (
	started    Event = "started"
	offered    Event = "offered"
	resumed    Event = "resumed"
	asked      Event = "input_required"
	answered   Event = "answered"
	lost       Event = "instance_lost"
	handedOver Event = "handed_over"
	declined   Event = "turned_down"
	completed  Event = "completed"
	failed     Event = "failed"
	cancelled  Event = "cancelled"
	// untaken takes an offer back, and restored makes a lost record again.
	untaken  Event = "untaken"
	restored Event = "recorded_again"
)

var transitions = map[Phase]map[Event]Phase{
	Offered: {started: Running, resumed: Running, restored: Running, untaken: Waiting, failed: Failed, cancelled: Cancelled},
	Running: {asked: Asking, lost: Waiting, handedOver: Waiting, declined: Waiting, completed: Completed, failed: Failed, cancelled: Cancelled},
	Asking:  {answered: Waiting, failed: Failed, cancelled: Cancelled},
	Waiting: {offered: Offered, failed: Failed, cancelled: Cancelled},
}

// Part names one of the values that are stored beside a record, because they may be large.
type Part string

// The parts. Each is also the name of a field in Redis.
const (
	// Request is the CallToolRequest of the next run, without its caller and headers.
	Request    Part = "request"
	Checkpoint Part = "checkpoint"
	// Questions are the requests for input that have no answer yet, as JSON.
	Questions Part = "questions"
	// Outcome is the CallToolResponse that has ended the task.
	Outcome Part = "outcome"
)

// Origin is what never changes about a task.
type Origin struct {
	ID      string    `json:"id"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
	Owner   Owner     `json:"owner"`
	// Backend and Tool are as declared, and Name is the tool's name for clients.
	Backend string `json:"backend"`
	Tool    string `json:"tool"`
	Name    string `json:"name"`
	// Via is that of the call which began the task.
	Via string `json:"via,omitzero"`
	// Repeatable says that the tool is read-only or idempotent.
	Repeatable bool `json:"repeatable,omitzero"`
	// NeedsOwner says that a run needs a token or headers of the owner, which are never stored.
	NeedsOwner bool `json:"needsOwner,omitzero"`
	// View, Scopes and Policed stand in for the tool's entry while its backend offers nothing. Policed says that a policy selected it.
	View    string   `json:"view,omitzero"`
	Scopes  []string `json:"scopes,omitempty"`
	Policed bool     `json:"policed,omitzero"`
	// Trace is the traceparent of the call that began the task.
	Trace string `json:"trace,omitzero"`
}

// Owner is the caller who began a task.
type Owner struct {
	Issuer  string   `json:"issuer,omitzero"`
	Subject string   `json:"subject,omitzero"`
	Client  string   `json:"client,omitzero"`
	Address string   `json:"address,omitzero"`
	Scopes  []string `json:"scopes,omitempty"`
	// Claims are kept only if the backend is told of some.
	Claims map[string]jsontext.Value `json:"claims,omitempty"`
}

// Caller returns the owner as it was when the task began.
func (o Owner) Caller() *auth.Caller {
	caller := auth.NewCaller(o.Issuer, o.Subject, o.Scopes, time.Time{})
	caller.Client, caller.Claims = o.Client, o.Claims
	return caller
}

// identity is what max_tasks_per_caller counts by.
func (o Owner) identity() string { return cmp.Or(o.Caller().Key, o.Address) }

// Record is the state of a task.
type Record struct {
	Format int `json:"format"`
	Origin `json:"origin"`
	Phase  Phase `json:"phase"`
	// Run is the number of the latest run, and Holder the id of the instance that has taken it, if one has.
	Run       uint32 `json:"run"`
	Holder    string `json:"holder,omitzero"`
	Losses    int    `json:"losses,omitzero"`
	Handovers int    `json:"handovers,omitzero"`
	// Rounds counts its requests for input, and TurnedDown the runs since its last checkpoint that could do nothing.
	Rounds     int `json:"rounds,omitzero"`
	TurnedDown int `json:"turnedDown,omitzero"`
	// NotBefore, if set, is when a task that is Waiting may be offered again.
	NotBefore time.Time `json:"notBefore,omitzero"`

	Updated  time.Time `json:"updated"`
	Progress Progress  `json:"progress,omitzero"`
	// Failure is set if the task has failed without an [Outcome].
	Failure *Failure `json:"failure,omitzero"`
	// AnswerBy, if set, is when a task that is Asking is cancelled. Its client does not know its id, and so cannot do that.
	AnswerBy time.Time `json:"answerBy,omitzero"`
	// Sizes has the bytes of each part that is stored.
	Sizes map[Part]int `json:"sizes,omitempty"`
	// Unknown keeps what a later release has added.
	Unknown jsontext.Value `json:",embed"`

	// revision is that of the stored record, or empty, and overdue is how long ago its time was up.
	revision string
	overdue  time.Duration
	// parts holds those that were loaded or set, and changed names those that are to be saved.
	parts   map[Part][]byte
	changed []Part
	// dirty says that the record is to be saved, and events are what has happened since it last was.
	dirty  bool
	events []Event
	// grown says that its client has added to it, which a full store may refuse.
	grown bool
}

// Progress is the latest that a task has reported.
type Progress struct {
	Done    float64 `json:"progress"`
	Total   float64 `json:"total,omitzero"`
	Message string  `json:"message,omitzero"`
}

// Failure is a JSON-RPC error that a frontend has ended a task with.
type Failure struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
	Problem string         `json:"problem,omitzero"`
}

// Error returns the failure as the error of a call.
func (f *Failure) Error() *wire.Error {
	return &wire.Error{Code: f.Code, Message: f.Message, Data: f.Data, Problem: f.Problem}
}

// part returns a part that was asked for when the record was loaded. It is nil if the task has none.
func (r *Record) part(name Part) []byte { return r.parts[name] }

// setPart removes the part if value is empty.
func (r *Record) setPart(name Part, value []byte) {
	if len(value) == 0 && r.Sizes[name] == 0 {
		return
	}
	if r.parts == nil {
		r.parts = map[Part][]byte{}
	}
	if r.Sizes == nil {
		r.Sizes = map[Part]int{}
	}
	r.parts[name], r.changed, r.dirty = value, append(r.changed, name), true
	if r.Sizes[name] = len(value); len(value) == 0 {
		delete(r.Sizes, name)
	}
}

// fire moves the record on, and reports whether its phase allows the event.
func (r *Record) fire(event Event) bool {
	next, allowed := transitions[r.Phase][event]
	if !allowed {
		return false
	}
	r.Phase, r.Updated, r.AnswerBy, r.NotBefore, r.dirty = next, time.Now(), time.Time{}, time.Time{}, true
	if event != offered && event != untaken {
		r.events = append(r.events, event)
	}
	if next.Over() {
		r.setPart(Checkpoint, nil)
		r.setPart(Questions, nil)
	}
	return true
}

// Cancel ends a task that is not over yet.
func (r *Record) Cancel() { r.fire(cancelled) }

// Fail ends a task that is not over yet with an error.
func (r *Record) Fail(cause *wire.Error) {
	if r.fire(failed) {
		r.Failure = &Failure{Code: cause.Code, Message: cause.Message, Data: cause.Data, Problem: cause.Problem}
	}
}

func (r *Record) failIfExpired() {
	if time.Now().After(r.Expires) {
		r.Fail(wire.Problem("task_expired", "the task did not finish within %s (task_ttl)", r.Expires.Sub(r.Created)))
	}
}

// IsDue reports whether the task's next run can be offered now.
func (r *Record) IsDue() bool { return r.Phase == Waiting && !time.Now().Before(r.NotBefore) }

// Offer begins the next run of a task that is due, and reports whether it has.
func (r *Record) Offer() bool {
	if !r.IsDue() || !r.fire(offered) {
		return false
	}
	r.Run, r.Holder = r.Run+1, ""
	return true
}

// Withdraw takes back the offer of a run, unless an instance has taken it.
func (r *Record) Withdraw(run uint32) {
	if r.Run == run && r.fire(untaken) {
		r.NotBefore = time.Now().Add(offerPause)
	}
}

// AwaitAnswers has a task that is Asking cancelled unless it gets its answers in time.
func (r *Record) AwaitAnswers(limit time.Duration) {
	if r.Phase == Asking {
		r.AnswerBy, r.dirty = time.Now().Add(limit), true
	}
}

// interrupt handles the end of a run that has no outcome: if that is safe, the task goes on, a bounded number of times. The event is lost or handedOver.
func (r *Record) interrupt(event Event) {
	if !r.Repeatable && r.Sizes[Checkpoint] == 0 {
		r.Fail(wire.Problem("task_lost", "the instance of backend %q that ran the task has stopped; the outcome of the task is unknown", r.Backend))
		return
	}
	count, limit := &r.Losses, maxLosses
	if event == handedOver {
		count, limit = &r.Handovers, maxHandovers
	}
	if *count++; *count > limit {
		r.Fail(wire.Problem("task_lost", "backend %q has failed to finish the task on %d instances; the outcome of the task is unknown", r.Backend, *count))
		return
	}
	r.fire(event)
}

// holderMark names the run that an instance holds. A store compares it without opening the record.
func holderMark(backend, instance string, run uint32) string {
	return fmt.Sprintf("%s %s %d", backend, instance, run)
}
