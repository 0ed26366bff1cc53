package raw

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// progressInterval is the least time between two reports that only progress has caused.
	progressInterval = 250 * time.Millisecond
	// A request stops growing at these many bytes, or reports with changes, so that it is answered soon.
	maxReportBytes   = 1 << 20
	maxChangeReports = 200
)

// news says which parts of a run the frontends have not recorded yet.
type news uint8

const (
	newRequest news = 1 << iota
	newProgress
	newCheckpoint
	newEnd
	allNews = newRequest | newProgress | newCheckpoint | newEnd
)

// standing is what the frontends know of a run, or are to be told.
type standing struct {
	progress   *pb.Progress
	checkpoint []byte
	// ended says that the run is over. If it has no outcome, it is released for another instance.
	ended   bool
	outcome *pb.CallToolResponse

	// refusal is that of the first verdict, if it had one.
	refusal string
	// cancelHook, if set, is called if the task is cancelled after the run has ended.
	cancelHook func()

	// recorded says that a frontend has confirmed the run, and handingOver that it has been told to stop for a shutdown.
	recorded, handingOver bool
	unsent                news
	queued                bool
	reportedAt            time.Time
	// attempted, if set, is closed once the next report has succeeded or failed.
	attempted chan struct{}
}

// taskTable holds an instance's runs until the frontends tell it to forget them. It does no I/O.
type taskTable struct {
	// wake receives when a report is due.
	wake chan struct{}
	// hooks owns the goroutines of the runs' cancel hooks.
	hooks sync.WaitGroup

	mu   sync.Mutex
	runs map[*task]struct{}
	// queue holds the runs whose reports are due, the longest waiting first.
	queue []*task
	lease time.Duration
	// latest holds the last run that was added of each task, by the task's id.
	latest map[string]*task
	// inFlight says that a batch with changes is on its way.
	inFlight bool
	// failing says that the last request has failed.
	failing bool
	leaving bool
}

func newTaskTable() *taskTable {
	return &taskTable{wake: make(chan struct{}, 1), runs: map[*task]struct{}{}, latest: map[string]*task{}, lease: assumedLease}
}

func (ts *taskTable) add(t *task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	// An earlier run must not record its questions again once they have been answered.
	id := t.request.GetTask().GetId()
	if earlier := ts.latest[id]; earlier != nil && earlier.request.GetTask().GetRun() < t.request.GetTask().GetRun() {
		ts.forget(earlier, errTaskMoved)
	}
	ts.latest[id] = t
	ts.runs[t], ts.lease = struct{}{}, cmp.Or(max(t.request.GetTask().GetLease().AsDuration(), 0), assumedLease)
	ts.enqueue(t, newRequest)
}

// enqueue makes a run's report due. It needs mu.
func (ts *taskTable) enqueue(t *task, changed news) {
	t.unsent |= changed
	if _, held := ts.runs[t]; held && !t.queued {
		t.queued, ts.queue = true, append(ts.queue, t)
		signal(ts.wake)
	}
}

func (ts *taskTable) firstVerdict(t *task) (judged bool, refusal string) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return t.recorded, t.refusal
}

func (ts *taskTable) setCancelHook(t *task, hook func()) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t.cancelHook = hook
}

// begin takes note that a run's work begins, perhaps during the shutdown.
func (ts *taskTable) begin(t *task) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.handOverIfLeaving(t)
}

func (ts *taskTable) setProgress(t *task, progress *pb.Progress) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if t.progress, t.unsent = progress, t.unsent|newProgress; time.Since(t.reportedAt) >= progressInterval {
		ts.enqueue(t, 0)
	}
}

func (ts *taskTable) checkpointOf(t *task) []byte {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return t.checkpoint
}

// setCheckpoint returns a channel that is closed once a frontend has been
// tried. While reports fail, it is closed already: a task goes on without Redis.
func (ts *taskTable) setCheckpoint(t *task, checkpoint []byte) <-chan struct{} {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	t.checkpoint = checkpoint
	ts.enqueue(t, newCheckpoint)
	ts.handOverIfLeaving(t)
	if t.attempted == nil {
		t.attempted = make(chan struct{})
	}
	attempted := t.attempted
	if ts.failing {
		close(t.attempted)
		t.attempted = nil
	}
	return attempted
}

// finish ends a run. Only its first call counts.
func (ts *taskTable) finish(t *task, outcome *pb.CallToolResponse) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if !t.ended {
		t.ended, t.outcome = true, outcome
		ts.enqueue(t, newEnd)
	}
	if _, held := ts.runs[t]; !held && t.isDetached() {
		t.hold.Release()
	}
}

// drop needs mu.
func (ts *taskTable) drop(t *task) {
	delete(ts.runs, t)
	if id := t.request.GetTask().GetId(); ts.latest[id] == t {
		delete(ts.latest, id)
	}
}

// forget stops a run, and drops it. It needs mu.
func (ts *taskTable) forget(t *task, cause error) {
	ts.drop(t)
	if hook := t.cancelHook; hook != nil && errors.Is(cause, ErrTaskCancelled) {
		t.cancelHook = nil
		ts.hooks.Go(hook)
	}
	if t.stop(cause); t.isDetached() {
		t.hold.Release()
	}
}

// renewAll makes every run's report due, and returns how long to wait before the next time.
func (ts *taskTable) renewAll() time.Duration {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	now := time.Now()
	for t := range ts.runs {
		if now.After(t.expires) {
			ts.forget(t, ErrTaskCancelled)
		}
		ts.enqueue(t, 0)
	}
	// A cancellation reaches a run with its next verdict, so few runs are reported more often than their lease needs.
	return min(ts.lease/3, time.Second*time.Duration(1+len(ts.runs)/contract.MaxTaskReports))
}

// batch is the reports of one request, with what is needed to act on its answer.
type batch struct {
	reports []*pb.TaskReport
	runs    []*task
	sent    []news
	// attempted are the channels that are to be closed after the request.
	attempted []chan struct{}
	lease     time.Duration
}

// take returns the reports that are due next. If there are any, the batch must be passed to settle.
func (ts *taskTable) take() (b batch) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	b.lease = ts.lease
	size, changes := 0, 0
	for len(ts.queue) > 0 && len(b.runs) < contract.MaxTaskReports && size < maxReportBytes && changes < maxChangeReports {
		t := ts.queue[0]
		ts.queue[0], ts.queue, t.queued = nil, ts.queue[1:], false
		if _, held := ts.runs[t]; !held {
			continue
		}
		report := t.report()
		b.reports, b.runs, b.sent = append(b.reports, report), append(b.runs, t), append(b.sent, t.unsent)
		if t.attempted != nil {
			b.attempted = append(b.attempted, t.attempted)
		}
		if t.unsent != 0 {
			size, changes, t.reportedAt = size+proto.Size(report), changes+1, time.Now()
		}
		t.unsent, t.attempted = 0, nil
	}
	ts.inFlight = changes > 0
	return b
}

// report holds what has not been sent. It needs the table's mutex.
func (t *task) report() *pb.TaskReport {
	offered := t.request.GetTask()
	report := &pb.TaskReport{Id: offered.GetId(), Run: offered.GetRun(), Starting: !t.recorded && !t.ended}
	if t.unsent&newRequest != 0 && (t.recorded || !t.ended) {
		report.Request = contract.ForLaterRun(t.request)
		report.Request.Task = offered
	}
	if t.unsent&newProgress != 0 {
		report.Progress = t.progress
	}
	if t.unsent&newCheckpoint != 0 {
		report.Checkpoint = t.checkpoint
	}
	if t.unsent&newEnd != 0 && t.ended {
		report.Outcome, report.Released = t.outcome, t.outcome == nil
	}
	return report
}

// settle acts on the verdicts for a batch. They are nil if its request has failed.
func (ts *taskTable) settle(b batch, verdicts []*pb.TaskVerdict) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.inFlight, ts.failing = false, verdicts == nil
	for i, t := range b.runs {
		if ts.failing {
			ts.enqueue(t, b.sent[i])
		} else {
			ts.apply(t, b.sent[i], verdicts[i])
		}
	}
	for _, attempted := range b.attempted {
		close(attempted)
	}
}

// apply needs mu.
func (ts *taskTable) apply(t *task, sent news, verdict *pb.TaskVerdict) {
	switch verdict.GetKind() {
	case pb.TaskVerdictKind_TASK_VERDICT_KIND_RECORDED:
	case pb.TaskVerdictKind_TASK_VERDICT_KIND_FORGET:
		ts.forget(t, errTaskMoved)
	case pb.TaskVerdictKind_TASK_VERDICT_KIND_CANCELLED:
		ts.forget(t, ErrTaskCancelled)
	case pb.TaskVerdictKind_TASK_VERDICT_KIND_REFUSED:
		if t.isDetached() || t.recorded {
			ts.forget(t, errTaskMoved)
		} else {
			ts.drop(t)
			t.refusal = cmp.Or(verdict.GetRefusal(), "the task was refused")
		}
	default:
		if t.ended && !t.recorded {
			ts.drop(t)
		} else if t.unsent |= allNews; sent&newRequest == 0 {
			// If all was sent already, it is sent again only with the next renewal.
			ts.enqueue(t, 0)
		}
		return
	}
	if !t.recorded {
		t.recorded = true
		close(t.judged)
	}
}

// beginLeaving stops the runs that another instance can go on with. The others may use the drain to finish.
func (ts *taskTable) beginLeaving() {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	ts.leaving = true
	for t := range ts.runs {
		ts.handOverIfLeaving(t)
	}
}

// handOverIfLeaving needs mu.
func (ts *taskTable) handOverIfLeaving(t *task) {
	if !ts.leaving || t.ended || t.handingOver || !t.isDetached() || !t.repeatable && t.checkpoint == nil {
		return
	}
	t.handingOver = true
	t.stop(errHandedOver)
	// A handler that ignores its context must not keep its task from moving.
	time.AfterFunc(ts.lease/2, func() { ts.finish(t, nil) })
}

// releaseAll ends the runs that have outlasted the drain, and counts them.
func (ts *taskTable) releaseAll() (count int) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for t := range ts.runs {
		if !t.ended {
			t.stop(errHandedOver)
			t.ended, count = true, count+1
			ts.enqueue(t, newEnd)
		}
	}
	return count
}

// busy reports whether a run is working, or has a result that no frontend has recorded.
func (ts *taskTable) busy() bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	for t := range ts.runs {
		if !t.ended || t.recorded && t.outcome.GetResult() != nil {
			return true
		}
	}
	return false
}

// unreported reports whether a change has yet to be recorded.
func (ts *taskTable) unreported() bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.inFlight || slices.ContainsFunc(ts.queue, func(t *task) bool { return t.unsent != 0 })
}
