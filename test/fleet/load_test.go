package fleet_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	loadWorkers = 4
	// loadCallMs is how long each call takes, which bounds the load to 160 calls a second.
	loadCallMs = 25
)

// load calls "count" through nginx without a pause, and lists the tools now and then.
type load struct {
	fleet    *fleet
	cancel   context.CancelFunc
	workers  sync.WaitGroup
	attempts atomic.Int64

	mu        sync.Mutex
	succeeded []string
	failed    map[string]error
}

func (f *fleet) startLoad() *load {
	f.t.Helper()
	ctx, cancel := context.WithCancel(f.t.Context())
	l := &load{fleet: f, cancel: cancel, failed: map[string]error{}}
	for range loadWorkers {
		l.workers.Go(func() {
			for ctx.Err() == nil {
				l.attempt(l.attempts.Add(1))
			}
		})
	}
	f.t.Cleanup(l.workers.Wait)
	l.proceed()
	return l
}

func (l *load) attempt(number int64) {
	label, balanced := fmt.Sprint("load-", number), l.fleet.balanced
	got, err := balanced.call("count", order{Label: label, Ms: loadCallMs})
	if err == nil && got.Backend != "work" {
		err = fmt.Errorf("answered by the backend %q", got.Backend)
	}
	if err == nil && number%4 == 0 {
		var listed fronttest.Message
		if listed, err = balanced.Request("tools/list", ""); err == nil && !slices.Contains(listed.ToolNames(), "count") {
			err = fmt.Errorf("the list holds only %q", listed.ToolNames())
		}
	}
	if err != nil {
		time.Sleep(loadCallMs * time.Millisecond)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil {
		l.failed[label] = err
	} else {
		l.succeeded = append(l.succeeded, label)
	}
}

// proceed waits for enough further calls to reach every frontend and instance.
func (l *load) proceed() {
	l.fleet.t.Helper()
	goal := l.attempts.Load() + 40
	testenv.Eventually(l.fleet.t, func() error {
		if l.attempts.Load() < goal {
			return fmt.Errorf("the load is stuck at %d calls", l.attempts.Load())
		}
		return nil
	})
}

// outlast keeps the load up for a time in which nothing must go wrong.
func (l *load) outlast(period time.Duration) {
	l.fleet.t.Helper()
	time.Sleep(period)
	l.proceed()
}

// stop ends the load, checks that every call ran once at most, and returns those that failed.
func (l *load) stop() map[string]error {
	t := l.fleet.t
	t.Helper()
	l.proceed()
	l.cancel()
	l.workers.Wait()
	testenv.Eventually(t, func() error {
		counts := runs(l.fleet.work...)
		for _, label := range l.succeeded {
			if counts[label] == 0 {
				return fmt.Errorf("the call %s succeeded without running", label)
			}
		}
		return nil
	})
	for label, count := range runs(l.fleet.work...) {
		if count > 1 {
			t.Errorf("the call %s ran %d times", label, count)
		}
	}
	return l.failed
}

// wantNoFailure is stop for a load in which every call must have succeeded.
func (l *load) wantNoFailure() {
	l.fleet.t.Helper()
	failed := l.stop()
	for label, err := range failed {
		l.fleet.t.Fatalf("%d of %d calls failed, such as %s: %v", len(failed), l.attempts.Load(), label, err)
	}
}
