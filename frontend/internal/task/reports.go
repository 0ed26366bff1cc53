package task

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	recorded      = pb.TaskVerdictKind_TASK_VERDICT_KIND_RECORDED
	sendAll       = pb.TaskVerdictKind_TASK_VERDICT_KIND_SEND_ALL
	forget        = pb.TaskVerdictKind_TASK_VERDICT_KIND_FORGET
	stopCancelled = pb.TaskVerdictKind_TASK_VERDICT_KIND_CANCELLED
	refused       = pb.TaskVerdictKind_TASK_VERDICT_KIND_REFUSED
)

// Report takes an instance's reports, and returns a verdict for each. The caller has checked that it speaks for the backend.
func (k *Keeper) Report(ctx context.Context, backend, instance string, reports []*pb.TaskReport) ([]*pb.TaskVerdict, error) {
	if len(reports) > contract.MaxTaskReports {
		return nil, status.Errorf(codes.InvalidArgument, "one ReportTasks may name at most %d runs", contract.MaxTaskReports)
	}
	keys, marks := make([]string, len(reports)), make([]string, len(reports))
	for i, report := range reports {
		keys[i], marks[i] = keyOf(report.GetId()), holderMark(backend, instance, report.GetRun())
	}
	held, err := k.store.renew(ctx, keys, marks, k.Lease)
	if err != nil {
		return nil, fmt.Errorf("the tasks are not recorded: %w", err)
	}
	verdicts := make([]*pb.TaskVerdict, len(reports))
	var group errgroup.Group
	group.SetLimit(parallel)
	for i, report := range reports {
		switch {
		case k.abandoned.Load():
			verdicts[i] = &pb.TaskVerdict{Kind: forget}
		case held[i] && proto.Size(report) == proto.Size(&pb.TaskReport{Id: report.GetId(), Run: report.GetRun()}):
			verdicts[i] = &pb.TaskVerdict{Kind: recorded}
		default:
			group.Go(func() (err error) {
				verdicts[i], err = k.take(ctx, backend, instance, report)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("the tasks are not recorded: %w", err)
	}
	return verdicts, nil
}

// take records a report that has news, or whose instance does not hold the run as far as the store knows.
func (k *Keeper) take(ctx context.Context, backend, instance string, report *pb.TaskReport) (*pb.TaskVerdict, error) {
	var needed []Part
	if report.GetOutcome().GetEvent().GetInputRequired() != nil {
		needed = []Part{Request}
	}
	for {
		r, err := k.load(ctx, keyOf(report.GetId()), needed...)
		// A record is behind its run if Redis has started from a snapshot.
		if errors.Is(err, ErrMissing) || err == nil && r.Run < report.GetRun() && !r.Phase.Over() {
			r, err = k.fromReport(report, r)
		}
		switch {
		case errors.Is(err, ErrMissing), errors.Is(err, errUnreadable):
			return &pb.TaskVerdict{Kind: sendAll}, nil
		case errors.Is(err, errUnknown), err == nil && r.Backend != backend:
			return &pb.TaskVerdict{Kind: refused, Refusal: "the task was not started: the frontends do not know it; give them the same secrets"}, nil
		case err != nil:
			return nil, err
		}
		r.failIfExpired()
		verdict := r.take(instance, report, k.MaxMessageBytes)
		switch err := k.save(ctx, r); {
		case errors.Is(err, errTooMany):
			return &pb.TaskVerdict{Kind: refused, Refusal: fmt.Sprintf(
				"the task was not started: this caller has %d unfinished tasks, which is the limit (max_tasks_per_caller); wait for one, or cancel one", k.MaxPerCaller)}, nil
		case errors.Is(err, ErrFull):
			return &pb.TaskVerdict{Kind: refused, Refusal: "the task was not started: " + err.Error()}, nil
		case !errors.Is(err, errChanged):
			return &pb.TaskVerdict{Kind: verdict}, err
		}
	}
}

// fromReport makes a record from the sealed one that the run was given. It replaces stale, unless that is nil.
func (k *Keeper) fromReport(report *pb.TaskReport, stale *Record) (*Record, error) {
	request := report.GetRequest()
	if request == nil {
		return nil, ErrMissing
	}
	r, err := k.open(request.GetTask().GetRecord(), ofRun, keyOf(report.GetId()))
	if err != nil || r.Run != report.GetRun() {
		return nil, errUnknown
	}
	if r.Sizes = nil; stale != nil {
		r.revision, r.Sizes = stale.revision, stale.Sizes
	}
	r.setPart(Request, encodeRequest(request))
	r.setPart(Checkpoint, request.GetTask().GetCheckpoint())
	r.setPart(Questions, nil)
	return r, nil
}

// take applies a report, and returns the verdict for it. Only the instance that holds the latest run can change the record.
func (r *Record) take(instance string, report *pb.TaskReport, maxOutcome int) pb.TaskVerdictKind {
	if r.Phase == Offered && r.Run == report.GetRun() {
		switch r.Holder = instance; {
		case !report.GetStarting() && report.GetRequest() != nil:
			r.fire(restored)
		case r.Run == 1:
			r.fire(started)
		default:
			r.fire(resumed)
		}
	}
	holds := r.Run == report.GetRun() && r.Holder == instance
	if holds && r.Phase == Running {
		r.takeProgress(report.GetProgress())
		if checkpoint := report.GetCheckpoint(); len(checkpoint) > contract.MaxCheckpointBytes {
			r.Fail(wire.Internal("backend %q has sent a checkpoint of over %d bytes; the outcome of the task is unknown", r.Backend, contract.MaxCheckpointBytes))
		} else if len(checkpoint) > 0 {
			r.setPart(Checkpoint, checkpoint)
			r.TurnedDown = 0
		}
		r.takeEnd(report, maxOutcome)
	}
	switch {
	case r.Phase == Cancelled:
		return stopCancelled
	case holds && (r.Phase == Running || r.Phase == Asking):
		// An instance keeps a run that has asked, so as to record it again if the record is lost.
		return recorded
	}
	return forget
}

func (r *Record) takeProgress(event *pb.Progress) {
	sum, message := event.GetProgress()+event.GetTotal(), contract.TaskStatus(event.GetMessage())
	if event == nil || math.IsNaN(sum) || math.IsInf(sum, 0) {
		return
	}
	r.Progress, r.Updated, r.dirty = Progress{event.GetProgress(), event.GetTotal(), message}, time.Now(), true
}

func (r *Record) takeEnd(report *pb.TaskReport, maxOutcome int) {
	outcome := report.GetOutcome()
	switch event := outcome.GetEvent(); {
	case r.Phase != Running:
	case outcome == nil:
		if report.GetReleased() {
			r.interrupt(handedOver)
		}
	case proto.Size(outcome) > maxOutcome:
		r.Fail(wire.Problem("too_large", "the task ran, but its result is over the limit of %d bytes (max_message_bytes)", maxOutcome))
	case event.GetInputRequired() != nil:
		r.ask(event.GetInputRequired())
	case event.GetRefusal().GetKind() == pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE:
		r.turnedDown()
	default:
		encoded, _ := proto.Marshal(outcome) // It was decoded from the same form.
		r.setPart(Outcome, encoded)
		// The model reads a refusal of its arguments as a result.
		if kind := event.GetRefusal().GetKind(); event == nil || event.GetRefusal() != nil && (kind == 0 || kind == pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS) {
			r.fire(completed)
		} else {
			r.fire(failed)
		}
	}
}

// turnedDown handles a run that has done nothing, so that any tool may be tried again. The pause
// doubles each time: a task waits about 7 s in all, and one that has work to lose about 4 minutes.
func (r *Record) turnedDown() {
	tries := 3
	if r.Sizes[Checkpoint] > 0 {
		tries = 8
	}
	if r.TurnedDown >= tries {
		r.Fail(wire.Problem("backend_unavailable", "backend %q is unavailable; the task was given up", r.Backend))
		return
	}
	r.fire(declined)
	r.NotBefore, r.TurnedDown = time.Now().Add(offerPause<<r.TurnedDown), r.TurnedDown+1
}
