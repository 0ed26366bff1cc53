package raw

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// startPatience is how long a call waits for a frontend to record it as a task.
const startPatience = 5 * time.Second

// These are the causes with which a task's context ends.
var (
	// ErrTaskCancelled says that nobody wants the task's work any more.
	ErrTaskCancelled = errors.New("the task was cancelled")
	errTaskMoved     = errors.New("the task is over, or has moved to another instance")
	errHandedOver    = errors.New("the instance is shutting down, and hands the task over")
)

var errNotRecorded = &PublicError{
	Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS,
	Err:  errors.New("the task was not started: no frontend could record it, as happens while Redis is down or full; try again later"),
}

// task is a call that may become a task, and afterwards one run of that task.
type task struct {
	table   *taskTable
	request *pb.CallToolRequest
	// repeatable says that the tool is read-only or idempotent.
	repeatable bool
	expires    time.Time
	stop       context.CancelCauseFunc
	hold       budget.Hold
	start      func() error

	// toCall sends an event to the frontend that made the call. It is nil once the call has become a task, which closes detached.
	toCall   func(*pb.Event) error
	detached chan struct{}
	// unlink keeps the end of the call from stopping the handler. It reports false if it comes too late.
	unlink func() bool
	// sending guards toCall.
	sending sync.Mutex

	// judged is closed at the first verdict.
	judged chan struct{}
	// The mutex of the table guards all fields of standing.
	standing
}

// serveTask serves a call that may become a task. Its handler has a goroutine of its own, so that it can outlive the call.
func (i *Instance) serveTask(call context.Context, op operation, request *pb.CallToolRequest, tool Tool, send outlet) error {
	ctx, t := i.newTask(call, request, tool.Declared)
	t.toCall = send.event
	op.send, op.task, op.hold = t.send, t, &t.hold

	type ending struct {
		outcome *pb.CallToolResponse
		err     error
	}
	ended := make(chan ending, 1)
	go func() {
		outcome, err := t.work(ctx, i, op, tool)
		if t.isDetached() {
			t.table.finish(t, t.reportable(ctx, i.logger, outcome))
		} else {
			ended <- ending{outcome, err}
		}
		t.stop(nil)
	}()
	select {
	case <-t.detached:
		return send.event(&pb.Event{Kind: &pb.Event_TaskStarted{TaskStarted: &pb.TaskStarted{}}})
	case early := <-ended:
		defer t.hold.Release()
		if early.err != nil {
			return early.err
		} else if event := early.outcome.GetEvent(); event != nil {
			return send.event(event)
		}
		return send(toolResponse(early.outcome.GetResult()), &t.hold)
	}
}

// newTask returns the handler's context too. Until the task has started, that ends with the call's.
func (i *Instance) newTask(call context.Context, request *pb.CallToolRequest, tool *pb.Tool) (context.Context, *task) {
	t := &task{
		table: i.tasks, request: request, hold: i.budget.Hold(), detached: make(chan struct{}), judged: make(chan struct{}),
		repeatable: contract.Repeatable(tool),
		expires:    time.Now().Add(request.GetTask().GetTtl().AsDuration()),
		standing:   standing{checkpoint: request.GetTask().GetCheckpoint()},
	}
	deadline := t.expires
	if limit := tool.GetTimeout().AsDuration(); limit > 0 && limit < time.Until(deadline) {
		deadline = time.Now().Add(limit)
	}
	limited, release := context.WithDeadline(context.WithoutCancel(call), deadline)
	ctx, stop := context.WithCancelCause(limited)
	t.stop = func(cause error) {
		stop(cause)
		release()
	}
	t.unlink = context.AfterFunc(call, func() { t.stop(ErrTaskCancelled) })
	t.start = sync.OnceValue(func() error { return t.begin(ctx) })
	return ctx, t
}

// work runs the handler. It returns an outcome, or the status of a call that was given up.
func (t *task) work(ctx context.Context, i *Instance, op operation, tool Tool) (*pb.CallToolResponse, error) {
	// A later run must become a task even if middleware then refuses it. The first does so only once middleware has let it through.
	if t.request.GetTask().GetRun() > 1 {
		_ = t.start() // The handler gets the same error.
	}
	result, event, err := run(ctx, i, op, func(ctx context.Context) (*pb.ToolResult, error) {
		if !tool.DefersTask || t.request.GetTask().GetRun() > 1 {
			if err := t.start(); err != nil {
				return nil, err
			}
		}
		return tool.Call(ctx, t.request)
	})
	switch {
	case err != nil:
		return nil, err
	case event != nil:
		return toolEvent(event), nil
	}
	return toolOutcome(result), nil
}

// begin has the run recorded, and ends the call. No work is done in a task that the frontends do not know.
func (t *task) begin(ctx context.Context) error {
	var patience <-chan time.Time
	if t.request.GetTask().GetRun() == 1 {
		patience = time.After(startPatience)
	} else if !t.detach() {
		// The end of the call stops ctx from another goroutine, which may not have run yet.
		t.stop(ErrTaskCancelled)
		return context.Canceled
	}
	t.table.add(t)
	select {
	case <-t.judged:
	case <-patience:
	case <-ctx.Done():
	}
	// A verdict that ends the run ends ctx too, so the select above may have taken either.
	switch judged, refusal := t.table.firstVerdict(t); {
	case refusal != "":
		return &PublicError{Kind: pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, Err: errors.New(refusal)}
	case judged && (t.isDetached() || t.detach()):
		t.table.begin(t)
		return ctx.Err()
	}
	// A frontend may have recorded the run, and must learn that nothing has come of it.
	if t.isDetached() {
		t.table.finish(t, toolEvent(refusal(pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the run has not begun")))
	} else {
		t.table.finish(t, toolOutcome(ErrorResult(errNotRecorded.Error())))
	}
	return errNotRecorded
}

// detach makes the call a task, unless the call has ended.
func (t *task) detach() bool {
	if !t.unlink() {
		return false
	}
	t.sending.Lock()
	defer t.sending.Unlock()
	t.toCall = nil
	close(t.detached)
	return true
}

func (t *task) isDetached() bool {
	select {
	case <-t.detached:
		return true
	default:
		return false
	}
}

// send passes on an event that is no outcome. A task has progress, and no log.
func (t *task) send(event *pb.Event) error {
	t.sending.Lock()
	defer t.sending.Unlock()
	if t.toCall != nil {
		return t.toCall(event)
	}
	if progress := event.GetProgress(); progress != nil {
		t.table.setProgress(t, &pb.Progress{Progress: progress.GetProgress(), Total: progress.GetTotal(), Message: contract.TaskStatus(progress.GetMessage())})
	}
	return nil
}

// reportable returns the outcome that the frontends are to record. It is nil for a run that was stopped before it had one.
func (t *task) reportable(ctx context.Context, logger *slog.Logger, outcome *pb.CallToolResponse) *pb.CallToolResponse {
	succeeded := outcome.GetResult() != nil && !outcome.GetResult().GetIsError()
	limit := int(t.request.GetTask().GetMaxOutcomeBytes())
	switch {
	case !succeeded && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return toolOutcome(ErrorResult("the task did not finish within the tool's time limit; its outcome is unknown"))
	case !succeeded && ctx.Err() != nil:
		return nil
	case outcome == nil:
		return toolOutcome(ErrorResult("the task ran, but its result was dropped: " + budget.ErrNoRoom.Error()))
	case proto.Size(outcome) > limit:
		return toolOutcome(ErrorResult(fmt.Sprintf("the task ran, but its result is over the limit of %d bytes (max_message_bytes)", limit)))
	}
	// An outcome that cannot be encoded, as with a string that is not UTF-8, would fail the reports of all other tasks too.
	if _, err := proto.Marshal(outcome); err != nil {
		reference := contract.NewReference()
		logger.ErrorContext(ctx, "a task's result cannot be sent", "reference", reference, "target", t.request.GetName(), "error", err)
		return toolEvent(&pb.Event{Kind: &pb.Event_Failure{Failure: &pb.Failure{Reference: reference}}})
	}
	return outcome
}

// MayBeTask reports whether the call in ctx is a task, or can become one.
func MayBeTask(ctx context.Context) bool { return roundOf(ctx).task != nil }

// StartTask makes the call in ctx a task, if it can be one and is not yet.
func StartTask(ctx context.Context) error {
	if t := roundOf(ctx).task; t != nil {
		return t.start()
	}
	return nil
}

// IfCancelledLater has cancel called if the task in ctx is cancelled while it waits for the answers to this run's questions.
func IfCancelledLater(ctx context.Context, cancel func()) {
	if t := roundOf(ctx).task; t != nil {
		t.table.setCancelHook(t, cancel)
	}
}

// Checkpoint returns the task's latest checkpoint, or nil.
func Checkpoint(ctx context.Context) []byte {
	r := roundOf(ctx)
	if r.task == nil {
		return nil
	}
	checkpoint := r.task.table.checkpointOf(r.task)
	r.enterStage(checkpoint)
	return slices.Clone(checkpoint)
}

// SaveCheckpoint starts the task if need be, and waits for one attempt to record the checkpoint.
func SaveCheckpoint(ctx context.Context, checkpoint []byte) error {
	if len(checkpoint) == 0 || len(checkpoint) > contract.MaxCheckpointBytes {
		return fmt.Errorf("a checkpoint has 1 to %d bytes, not %d", contract.MaxCheckpointBytes, len(checkpoint))
	}
	t := roundOf(ctx).task
	if t == nil {
		return ctx.Err()
	}
	if err := t.start(); err != nil {
		return err
	}
	roundOf(ctx).enterStage(checkpoint)
	select {
	case <-t.table.setCheckpoint(t, slices.Clone(checkpoint)):
	case <-ctx.Done():
	}
	return ctx.Err()
}
