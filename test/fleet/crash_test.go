package fleet_test

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestKilledInstanceFailsOnlyItsCallsInFlight(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	load := f.startLoad()
	caught := f.balanced.callLater("count", order{Label: "caught", Ms: 50_000})
	waitStarted(t, "caught", f.work...).Kill()
	wantError(t, fronttest.Receive(t, caught), "unknown")
	f.waitInstances(1)
	lastAtRisk := load.attempts.Load()
	load.outlast(forgotten)

	failed := load.stop()
	if len(failed) > loadWorkers {
		t.Errorf("more calls failed than could be in flight: %v", failed)
	}
	for label, err := range failed {
		wantError(t, err, "unknown")
		var number int64
		if _, err := fmt.Sscanf(label, "load-%d", &number); err != nil || number > lastAtRisk {
			t.Errorf("the call %s began after the crash was known, and failed", label)
		}
	}
}

func TestCrashedBackendStaysListedForItsGrace(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	listeners := f.listenEverywhere()
	f.work[0].Kill()
	f.work[1].Kill()
	f.waitInstances(0)
	fronttest.Check(t, f.balanced.lists("count"))
	_, err := f.balanced.call("count", order{})
	wantError(t, err, "did not run")

	for i, listener := range listeners {
		// The first may still be of the backend's arrival.
		for listener.Hear(toolsChanged, ""); f.direct(i).lists() != nil; {
			listener.Hear(toolsChanged, "")
		}
	}
}

func TestToolsOutliveTheFrontendThatTheyRegisteredWith(t *testing.T) {
	t.Parallel()
	f := startFrontends(t, testenv.StartRedis(t).URL())
	doomed := f.frontends[0]
	f.startWork("-register", doomed.Registry)
	// A call that passes through a frontend as it dies is lost, so the load goes around this one.
	f.balance(f.frontends[1].MCP, f.frontends[2].MCP)
	load := f.startLoad()

	doomed.Kill()
	load.outlast(forgotten)
	newcomer := testenv.NewFrontend(t)
	testenv.StartFrontends(f.config, newcomer)
	fronttest.Check(t, newClient(t, newcomer.MCP).lists("count"))
	load.wantNoFailure()
}

func TestHungBackendUsesUpOnlyItsOwnLimit(t *testing.T) {
	t.Parallel()
	const limit = 2 * loadWorkers
	f := startFleet(t, testenv.StartRedis(t).URL(), fmt.Sprint("max_calls_per_backend: ", limit))
	hung := f.startInstance("-name", "hung", "-tools", "hang")
	f.waitInstances(3)
	load := f.startLoad()
	for i := range limit {
		f.direct(0).callLater("hang", order{Label: fmt.Sprint(i), Ms: 50_000})
		waitStarted(t, fmt.Sprint(i), hung)
	}
	_, err := f.direct(0).call("hang", order{})
	wantError(t, err, "max_calls_per_backend")
	load.wantNoFailure()
}

func TestFrozenInstanceIsPassedOverUntilItAnswersAgain(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	f.work[0].Signal(syscall.SIGSTOP)
	f.waitInstances(1)
	load := f.startLoad()
	f.work[0].Signal(syscall.SIGCONT)
	f.waitInstances(2)
	load.wantNoFailure()
}
