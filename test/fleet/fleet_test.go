// Package fleet_test puts a fleet of real processes through faults: Redis,
// nginx, three frontends, and the instances of ./backend.
package fleet_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	lease      = 1500 * time.Millisecond
	crashGrace = 1500 * time.Millisecond
	// forgotten is a time after which nothing is left of a registration that was not renewed.
	forgotten = lease + crashGrace + time.Second
)

type fleet struct {
	t         *testing.T
	config    string
	frontends []*testenv.Frontend
	// balanced reaches the frontends through nginx.
	balanced client
	// work holds the instances of the backend "work", whose one tool is "count".
	work []*testenv.Process
}

// startFleet runs the frontends, nginx and two instances of "work".
func startFleet(t *testing.T, redisURL string, config ...string) *fleet {
	t.Helper()
	f := startFrontends(t, redisURL, config...)
	f.startWork()
	return f
}

func startFrontends(t *testing.T, redisURL string, config ...string) *fleet {
	t.Helper()
	testenv.Build(t, "test/fleet/backend")
	f := &fleet{t: t}
	f.config = fmt.Sprintf("%saudit: false\nlease: %v\ncrash_grace: %v\n%s\n",
		testenv.FleetConfig(redisURL), lease, crashGrace, strings.Join(config, "\n"))
	var upstreams []string
	for i := range 3 {
		f.frontends = append(f.frontends, testenv.NewFrontend(t))
		upstreams = append(upstreams, f.frontends[i].MCP)
	}
	f.balance(upstreams...)
	testenv.StartFrontends(f.config, f.frontends...)
	return f
}

// balance starts an nginx, through which f.balanced then calls.
func (f *fleet) balance(upstreams ...string) {
	f.t.Helper()
	address := testenv.Address(f.t)
	testenv.StartNginx(f.t, address, upstreams...)
	f.balanced = newClient(f.t, address)
}

func (f *fleet) startWork(flags ...string) {
	f.t.Helper()
	f.work = []*testenv.Process{f.startInstance(flags...), f.startInstance(flags...)}
	f.waitInstances(2)
}

// startInstance runs ./backend. Unless flags say otherwise, it may register with any frontend.
func (f *fleet) startInstance(flags ...string) *testenv.Process {
	f.t.Helper()
	var registries []string
	for _, frontend := range f.frontends {
		registries = append(registries, frontend.Registry)
	}
	flags = append([]string{"-register", strings.Join(registries, ",")}, flags...)
	return testenv.Start(f.t, testenv.Build(f.t, "test/fleet/backend"), flags...)
}

// waitInstances waits until every running frontend has count healthy instances.
func (f *fleet) waitInstances(count int) {
	f.t.Helper()
	for _, frontend := range f.frontends {
		if !frontend.Exited() {
			frontend.WaitInstances(count)
		}
	}
}

// direct returns a client of one frontend.
func (f *fleet) direct(i int) client { return newClient(f.t, f.frontends[i].MCP) }

// waitListed waits until every frontend lists exactly these tools.
func (f *fleet) waitListed(names ...string) {
	f.t.Helper()
	for i := range f.frontends {
		testenv.Eventually(f.t, func() error { return f.direct(i).lists(names...) })
	}
}

// listenEverywhere opens a listener on each frontend.
func (f *fleet) listenEverywhere(uris ...string) (listeners []*fronttest.Response) {
	f.t.Helper()
	for i := range f.frontends {
		listeners = append(listeners, f.direct(i).listen(uris...))
	}
	return listeners
}

// touch has an instance of "work" report that resources changed.
func (f *fleet) touch(uris ...string) {
	f.t.Helper()
	_, err := f.balanced.call("count", order{Touch: uris})
	fronttest.Check(f.t, err)
}

// wantHeard changes a resource, and waits until all the listeners are told.
func (f *fleet) wantHeard(uri string, listeners ...*fronttest.Response) {
	f.t.Helper()
	f.touch(uri)
	for _, l := range listeners {
		l.Hear(updated, uri)
	}
}

// wantHealed checks that a new backend and its changes reach the whole fleet.
// Its listeners are new too, so no gap from before can stand in for the change.
func (f *fleet) wantHealed() {
	f.t.Helper()
	f.startInstance("-name", "late", "-tools", "late")
	f.waitListed("count", "late")
	listeners := f.listenEverywhere("late://a")
	_, err := f.balanced.call("late", order{Touch: []string{"late://a"}})
	fronttest.Check(f.t, err)
	for _, l := range listeners {
		l.Hear(updated, "late://a")
	}
}

// runs counts how often each labelled call has started on the instances.
func runs(instances ...*testenv.Process) map[string]int {
	counts := map[string]int{}
	for _, instance := range instances {
		for line := range strings.Lines(instance.Logs()) {
			if label, ok := strings.CutPrefix(strings.TrimSpace(line), "started "); ok {
				counts[label]++
			}
		}
	}
	return counts
}

// waitStarted waits until a labelled call runs, and returns its instance.
func waitStarted(t *testing.T, label string, instances ...*testenv.Process) (found *testenv.Process) {
	t.Helper()
	testenv.Eventually(t, func() error {
		for _, found = range instances {
			if runs(found)[label] > 0 {
				return nil
			}
		}
		return fmt.Errorf("the call %q has not started", label)
	})
	return found
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}
