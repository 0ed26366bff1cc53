package backendstest

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	taskTTL = 24 * time.Hour
	// taskLease is short, since a cancelled task hears of that within a third of it.
	taskLease = 150 * time.Millisecond
)

// taskRun is the record of a call that may become a task.
type taskRun struct {
	// checkpoint is the latest, and saved holds those of this call.
	checkpoint []byte
	saved      [][]byte
	// started says that the call has become a task, and resumed that the next run is not the task's first.
	started, resumed bool
}

// next returns the run that the next round is offered.
func (r *taskRun) next() *pb.TaskRun {
	run := &pb.TaskRun{
		Id: rand.Text(), Run: 1, Checkpoint: r.checkpoint,
		Ttl: durationpb.New(taskTTL), Lease: durationpb.New(taskLease), MaxOutcomeBytes: contract.MaxMessageBytes,
	}
	if r.started || r.resumed {
		run.Run++
	}
	return run
}

// record collects the reports of one run.
type record struct {
	outcome chan *pb.CallToolResponse

	mu          sync.Mutex
	checkpoints [][]byte
}

// ReportTasks implements [pb.TaskServiceClient]. A run for which no call waits any more is cancelled.
func (i *instance) ReportTasks(_ context.Context, request *pb.ReportTasksRequest, _ ...grpc.CallOption) (*pb.ReportTasksResponse, error) {
	response := &pb.ReportTasksResponse{}
	for _, report := range request.GetReports() {
		verdict := pb.TaskVerdictKind_TASK_VERDICT_KIND_CANCELLED
		if found, ok := i.runs.Load(report.GetId()); ok {
			verdict = found.(*record).take(report)
		}
		response.Verdicts = append(response.Verdicts, &pb.TaskVerdict{Kind: verdict})
	}
	return response, nil
}

func (r *record) take(report *pb.TaskReport) pb.TaskVerdictKind {
	r.mu.Lock()
	defer r.mu.Unlock()
	if checkpoint := report.GetCheckpoint(); checkpoint != nil {
		r.checkpoints = append(r.checkpoints, checkpoint)
	}
	if report.GetOutcome() == nil {
		return pb.TaskVerdictKind_TASK_VERDICT_KIND_RECORDED
	}
	r.outcome <- report.GetOutcome()
	return pb.TaskVerdictKind_TASK_VERDICT_KIND_FORGET
}

// callTool makes one round of a call, and returns the outcome of its task if it becomes one.
func (i *instance) callTool(ctx context.Context, request *pb.CallToolRequest, run *taskRun) (*pb.CallsResponse, error) {
	r := &record{outcome: make(chan *pb.CallToolResponse, 1)}
	i.runs.Store(request.GetTask().GetId(), r)
	defer i.runs.Delete(request.GetTask().GetId())
	response, err := i.invoke(ctx, &pb.CallsRequest{Kind: &pb.CallsRequest_CallTool{CallTool: request}})
	if err != nil || response.GetEvent().GetTaskStarted() == nil {
		return response, err
	}
	select {
	case outcome := <-r.outcome:
		if response.Kind = (&pb.CallsResponse_Event{Event: outcome.GetEvent()}); outcome.GetResult() != nil {
			response.Kind = &pb.CallsResponse_Tool{Tool: outcome.GetResult()}
		}
	case <-ctx.Done():
		response, err = nil, fmt.Errorf("%w: %w", raw.ErrTaskCancelled, ctx.Err())
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if run.started, run.saved = true, append(run.saved, r.checkpoints...); len(run.saved) > 0 {
		run.checkpoint = run.saved[len(run.saved)-1]
	}
	return response, err
}
