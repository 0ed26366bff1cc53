package fleet_test

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestRollingRestartFailsNoCall(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	load := f.startLoad()
	for i, frontend := range f.frontends {
		label := fmt.Sprint("across-frontend-", i)
		slow := f.direct(i).callLater("count", object{"label": label, "ms": 500})
		waitStarted(t, label, f.work...)
		if status := frontend.Stop(); status != 0 {
			t.Errorf("a frontend ended with status %d", status)
		}
		check(t, receive(t, slow))
		testenv.StartFrontends(f.config, frontend)
		check(t, f.direct(i).lists("count"))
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
			if got, err := f.balanced.call(tool, nil); err != nil || got.Release != release {
				t.Fatalf("%s was answered by release %q, want %s (%v)", tool, got.Release, release, err)
			}
		}
	}

	f.work = append(f.work, f.startInstance("-tools", "count,new", "-release", "2"))
	f.waitListed("count", "new", "old")
	for i := range f.frontends {
		listed, err := f.direct(i).request("tools/list", nil)
		check(t, err)
		if want := []tool{{"count", "Release 2"}, {"new", "Release 2"}, {"old", "Release 1"}}; !slices.Equal(listed.Tools, want) {
			t.Errorf("frontend %d lists %v, want %v", i, listed.Tools, want)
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
	listener := direct.listen(t, "work://a")
	short := direct.callLater("count", object{"label": "short", "ms": 2500})
	long := direct.callLater("count", object{"label": "long", "ms": 50_000})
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
	if _, err := direct.call("count", nil); err != nil {
		t.Errorf("a call during drain_delay: %v", err)
	}
	if final := listener.end(); final == nil || final.ResultType != "complete" {
		t.Errorf("the listener ended with the result %+v", final)
	}
	check(t, receive(t, short))
	wantError(t, receive(t, long), "unknown")
	if status := frontend.Wait(); status != 0 || time.Since(signalled) > drain+2*time.Second {
		t.Errorf("ended with status %d after %v", status, time.Since(signalled))
	}
}

func TestChangeMadeWhileAnInstanceDrainsIsHeard(t *testing.T) {
	t.Parallel()
	f := startFleet(t, testenv.StartRedis(t).URL())
	listeners := f.listenEverywhere("work://last")
	call := f.balanced.callLater("count", object{"label": "last", "ms": 1500, "touch": []string{"work://last"}})
	waitStarted(t, "last", f.work...).Stop()
	check(t, receive(t, call))
	for _, listener := range listeners {
		listener.hear(updated, "work://last")
	}
}
