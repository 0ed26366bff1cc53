package steps_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/mcpfront/mcpfront/frontend/internal/steps"
)

func TestStepsThatBlockHoldNoOtherUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q steps.Queue
		var begun atomic.Int32
		release := make(chan struct{})
		for range 100 {
			q.Add(func() bool {
				begun.Add(1)
				<-release
				return true
			})()
		}
		if synctest.Wait(); begun.Load() != 100 {
			t.Errorf("%d of 100 steps have begun", begun.Load())
		}
		close(release)
	})
}

func TestStepRunsAloneAfterItsLatestWakeUntilItIsOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var q steps.Queue
		var wakers sync.WaitGroup
		type item struct {
			wanted, running atomic.Int32
			seen            int32
			wake            func()
		}
		items := make([]item, 20)
		for i := range items {
			it := &items[i]
			it.wake = q.Add(func() bool {
				if it.running.Add(1) > 1 || it.seen < 0 {
					t.Error("a step ran twice at once, or after it was over")
				}
				defer it.running.Add(-1)
				it.seen = it.wanted.Load()
				return it.seen < 0
			})
			for range 3 {
				wakers.Go(func() {
					for range 500 {
						it.wanted.Add(1)
						it.wake()
					}
				})
			}
		}
		wakers.Wait()
		synctest.Wait()
		for i := range items {
			it := &items[i]
			if it.seen != 1500 {
				t.Errorf("a step last saw %d of 1500 changes", it.seen)
			}
			it.wanted.Store(-1)
			for range 2 {
				it.wake()
				synctest.Wait()
			}
		}
	})
}
