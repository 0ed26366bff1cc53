package schema

import (
	"context"
	"fmt"
	"math/big"
	"sync"

	"github.com/mcpfront/mcpfront/internal/schema/ecma"
)

// Work is counted in steps, so that a busy machine gives the same answers as an
// idle one. A step takes some tens of nanoseconds: one rule applied, one value
// passed, one instruction of a pattern, or bytesPerStep bytes read.
const (
	bytesPerStep = 8
	// A run may take baseSteps, and stepsPerByte for each byte of its text.
	baseSteps    = 16 << 20
	stepsPerByte = 100
	// readings is how often a check reads a text that has quoted values: to judge and to report, before and after unquoting.
	readings = 4
	// pollSteps is how often a run looks at its context.
	pollSteps = 1 << 14
)

// maxPooled is the largest text whose run is kept for reuse, with the memory that it grew.
const maxPooled = 64 << 10

var errBudget = fmt.Errorf("%w against the schema within the limit on work, so it is not known to be wrong. "+
	"Send fewer, shorter or less deeply nested values", ErrUnchecked)

// run is the state of one validation.
type run struct {
	document
	report
	ctx context.Context
	// err is why the run has ended early. Every verdict after that is void.
	err                     error
	steps, nextPoll, budget int

	maxDepth int
	// anyNumbers lifts maxDigits, for a run that computes with no number.
	anyNumbers bool
	// redacted keeps the data out of messages.
	redacted bool
	// skippedBranch says that a report has left out a branch of a union for its tags, and everyBranch forbids that.
	skippedBranch, everyBranch bool

	// known and prints hold costly verdicts and fingerprints, and saved counts the steps that they took.
	known  map[visit]outcome
	prints map[int]fingerprint
	saved  int
	// open are the shared rules that are being applied, outermost first.
	open []visit
	// marking are the rules that the searches for evaluated members and items have reached.
	marking []*rule

	scratch
}

// scratch is memory that steps of a run reuse.
type scratch struct {
	unescaped, digits    []byte
	table                []uint64
	borrowed             bitset
	rest, small, product big.Int
	matcher              ecma.Matcher
}

var runs = sync.Pool{New: func() any {
	r := &run{}
	r.matcher.Spend = r.spend
	return r
}}

// newRun returns a run with a budget for size bytes under a schema of the given breadth. The caller must release it.
func newRun(ctx context.Context, size, breadth int) *run {
	r := runs.Get().(*run)
	r.ctx, r.err, r.anyNumbers, r.redacted = ctx, nil, false, false
	r.skippedBranch, r.everyBranch = false, false
	r.steps, r.nextPoll, r.saved = 0, 0, 0
	r.budget = baseSteps + size*(stepsPerByte+breadth)
	r.spend(0)
	return r
}

func (r *run) release() {
	if len(r.data) > maxPooled || r.err != nil {
		return
	}
	r.ctx, r.data, r.known, r.prints = nil, nil, nil, nil
	if r.reporting {
		r.report = report{}
	}
	r.matcher.Release()
	runs.Put(r)
}

// spend counts work, and reports whether the run goes on.
func (r *run) spend(steps int) bool {
	if r.steps += steps; r.steps >= r.nextPoll {
		r.poll()
	}
	return r.err == nil
}

func (r *run) poll() {
	r.nextPoll = r.steps + pollSteps
	if err := r.ctx.Err(); err != nil {
		r.stop(fmt.Errorf("the check against the schema was stopped: %w", err))
	} else if r.steps > r.budget {
		r.stop(errBudget)
	}
}

func (r *run) stop(err error) {
	if r.err == nil {
		r.err = err
	}
}

// unsaved counts the steps so far that would have to be taken again, because no result of theirs is kept.
func (r *run) unsaved() int { return r.steps - r.saved }
