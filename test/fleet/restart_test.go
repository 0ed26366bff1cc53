package fleet_test

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestRollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	load := f.startLoad()
	for i, frontend := range f.frontends {
		label := fmt.Sprint("across-frontend-", i)
		slow := f.direct(i).callLater("count", order{Label: label, Ms: 500})
		waitStarted(t, label, f.work...)
		if status := frontend.Stop(); status != 0 {
			t.Errorf("a frontend ended with status %d", status)
		}
		fronttest.Check(t, fronttest.Receive(t, slow))
		testenv.StartFrontends(f.config, frontend)
		fronttest.Check(t, f.direct(i).lists("count"))
		load.proceed()
	}
	for _, old := range f.work[:2] {
		f.work = append(f.work, f.startInstance())
		f.waitInstances(3)
		if status := old.Stop(); status != 0 {
			t.Errorf("an instance ended with status %d", status)
		}
		f.waitInstances(2)
		load.proceed()
	}
	load.wantNoFailure()
	for i, instance := range f.work {
		if len(runs(instance)) == 0 {
			t.Errorf("instance %d got no calls", i)
		}
	}
}

func TestTwoManifestsInARollingDeploy(t *testing.T) {
	t.Parallel()
	f := startFrontends(t, testenv.StartRedis(t).URL())
	f.startWork("-tools", "count,old", "-release", "1")
	load := f.startLoad()
	wantRelease := func(tool, release string) {
		t.Helper()
		for range 12 {
			if got, err := f.balanced.call(tool, order{}); err != nil || got.Release != release {
				t.Fatalf("%s was answered by release %q, want %s (%v)", tool, got.Release, release, err)
			}
		}
	}

	f.work = append(f.work, f.startInstance("-tools", "count,new", "-release", "2"))
	f.waitListed("count", "new", "old")
	for i := range f.frontends {
		listed, err := f.direct(i).Request("tools/list", "")
		fronttest.Check(t, err)
		want := []fronttest.Tool{{Name: "count", Description: "Release 2"}, {Name: "new", Description: "Release 2"}, {Name: "old", Description: "Release 1"}}
		if !slices.Equal(listed.Result.Tools, want) {
			t.Errorf("frontend %d lists %v, want %v", i, listed.Result.Tools, want)
		}
	}
	wantRelease("count", "2")
	wantRelease("new", "2")
	wantRelease("old", "1")

	f.work[0].Signal(syscall.SIGTERM)
	f.work[1].Signal(syscall.SIGTERM)
	f.waitListed("count", "new")
	load.wantNoFailure()
}

func TestSIGTERMDrainsAFrontend(t *testing.T) {
	t.Parallel()
	const drain = 5 * time.Second
	f := startFleet(t, testenv.StartRedis(t).URL(), fmt.Sprint("drain: ", drain), "drain_delay: 2s")
	frontend, direct := f.frontends[0], f.direct(0)
	listener := direct.listen("work://a")
	short := direct.callLater("count", order{Label: "short", Ms: 2500})
	long := direct.callLater("count", order{Label: "long", Ms: 50_000})
	waitStarted(t, "short", f.work...)
	waitStarted(t, "long", f.work...)

	frontend.Signal(syscall.SIGTERM)
	signalled := time.Now()
	frontend.WaitUntil(func() error {
		if testenv.Ready(frontend.Admin) == nil {
			return errors.New("still ready")
		}
		return nil
	})
	if _, err := direct.call("count", order{}); err != nil {
		t.Errorf("a call during drain_delay: %v", err)
	}
	if final := listener.Answer(); final.Result.ResultType != "complete" {
		t.Errorf("the listener ended with %q", final.Text)
	}
	fronttest.Check(t, fronttest.Receive(t, short))
	wantError(t, fronttest.Receive(t, long), "unknown")
	if status := frontend.Wait(); status != 0 || time.Since(signalled) > drain+2*time.Second {
		t.Errorf("ended with status %d after %v", status, time.Since(signalled))
	}
}

func TestChangeMadeWhileAnInstanceDrainsIsHeard(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	listeners := f.listenEverywhere("work://last")
	call := f.balanced.callLater("count", order{Label: "last", Ms: 1500, Touch: []string{"work://last"}})
	waitStarted(t, "last", f.work...).Stop()
	fronttest.Check(t, fronttest.Receive(t, call))
	for _, listener := range listeners {
		listener.Hear(updated, "work://last")
	}
}
