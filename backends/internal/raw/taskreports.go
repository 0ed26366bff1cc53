package raw

import (
	"context"
	"errors"
	"fmt"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// drainPoll is how often a shutdown looks whether its tasks are done.
const drainPoll = 10 * time.Millisecond

// reporter tells the frontends of an instance's tasks. It is apart from
// the lease, so that a large result never holds a renewal of that up.
type reporter struct {
	*Instance
	frontends []frontend
	// at is the frontend in use.
	at int
	// failures counts the requests that failed in a row, and timeouts those of them that were too slow.
	failures, timeouts int
}

// run reports until ctx ends. Without tasks it sends nothing.
func (r *reporter) run(ctx context.Context) {
	defer r.tasks.hooks.Wait()
	pauses := newPauses()
	select {
	case <-r.tasks.wake:
	case <-ctx.Done():
	}
	for renewAt := time.Now(); ctx.Err() == nil; {
		if !time.Now().Before(renewAt) {
			renewAt = time.Now().Add(r.tasks.renewAll())
		}
		b := r.tasks.take()
		if len(b.reports) == 0 {
			select {
			case <-r.tasks.wake:
			case <-time.After(time.Until(renewAt)):
			case <-ctx.Done():
			}
			continue
		}
		verdicts, err := r.send(ctx, b)
		if r.tasks.settle(b, verdicts); err == nil {
			r.failures, r.timeouts = 0, 0
			pauses.Reset()
		} else if r.failOver(ctx, err) {
			sleep(ctx, pauses.NextBackOff())
		}
	}
}

func (r *reporter) send(ctx context.Context, b batch) ([]*pb.TaskVerdict, error) {
	client := r.frontends[r.at].tasks
	if client == nil {
		return nil, errors.New("the registry that the backend was given has no TaskService")
	}
	// A frozen frontend leaves time to try another. Once all have been too slow, they get longer.
	ctx, cancel := context.WithTimeout(ctx, max(b.lease/4, time.Second)<<min(r.timeouts/len(r.frontends), 3))
	defer cancel()
	response, err := client.ReportTasks(ctx, &pb.ReportTasksRequest{Instance: r.identity, Reports: b.reports})
	if err != nil {
		return nil, err
	} else if len(response.GetVerdicts()) != len(b.reports) {
		return nil, fmt.Errorf("got %d verdicts for %d reports", len(response.GetVerdicts()), len(b.reports))
	}
	return response.GetVerdicts(), nil
}

// failOver moves to the next frontend, and reports whether all have been tried.
func (r *reporter) failOver(ctx context.Context, err error) bool {
	if r.failures++; r.failures == len(r.frontends) && ctx.Err() == nil {
		r.logger.Warn("no frontend takes the reports of tasks; they run on, and are reported again", "error", err)
	}
	if status.Code(err) == codes.DeadlineExceeded {
		r.timeouts++
	}
	r.at = (r.at + 1) % len(r.frontends)
	return r.failures%len(r.frontends) == 0
}

// finishTasks waits until draining ends for the tasks that cannot move, and then reports the last changes.
func (i *Instance) finishTasks(draining context.Context) {
	for i.tasks.busy() && draining.Err() == nil {
		sleep(draining, drainPoll)
	}
	if count := i.tasks.releaseAll(); count > 0 {
		i.logger.Warn("tasks outlasted the drain", "count", count, "drain", i.drain)
	}
	for end := time.Now().Add(flushTime); i.tasks.unreported() && time.Now().Before(end); {
		time.Sleep(drainPoll)
	}
	if i.tasks.unreported() {
		i.logger.Error("the last changes of tasks, which may be their results, are lost: no frontend recorded them before the shutdown")
	}
}
