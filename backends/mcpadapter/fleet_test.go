package mcpadapter_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// runAdapter returns the backend of an adapter that has loaded its server, and the adapter's log.
func runAdapter(t *testing.T, server mcpadapter.Config) (*backends.Backend, *fronttest.Log) {
	log := fronttest.NewLog(t)
	adapted, err := mcpadapter.New("other", server, adapter.Options{Logger: log.Logger()})
	fronttest.Check(t, err)
	fronttest.Run(t, adapted.Run)
	<-adapted.Loaded()
	fronttest.Check(t, adapted.Err())
	return adapted.Backend(), log
}

func fleetConfig(t *testing.T, callers ...string) frontend.Config {
	config := withCallers(callers...)
	config.Redis, config.Secrets, config.Limits.Lease = testenv.StartRedis(t).URL(), []string{testenv.Secret}, 4*time.Second
	return config
}

// Each replica has an adapter of its own, and so a child process that the other cannot reach.
func TestHeldQuestionIsAnsweredThroughAnotherReplica(t *testing.T) {
	t.Parallel()
	config := fleetConfig(t, "ann")
	asker, askerLog := runAdapter(t, statefulCommand(t))
	other, _ := runAdapter(t, statefulCommand(t))
	a, b := fronttest.Launch(t, config, asker), fronttest.Start(t, config, other)
	fronttest.Receive(t, a.Ready())
	holder, elsewhere := as(a, "ann"), as(b, "ann")

	question := ask(holder, "the colour", "")
	answered := question.answer(elsewhere, "blue")
	answered.Next().Has("notifications/progress", "answered")
	answered.Answer().Succeeded("the colour is blue")
	question.answer(elsewhere, "red").Answer().ToolError("answered already")

	// Neither of these fits into one piece.
	name := strings.Repeat("n", 1<<20)
	ask(holder, "large", `,"repeat":3`).answer(elsewhere, name).Answer().Succeeded(strings.Repeat("large is "+name+".", 3))
	a.WaitBytes(0, 0)
	b.WaitBytes(0, 0)

	abandoned := ask(holder, "slow", `,"thenWait":true`).answer(elsewhere, "never mind")
	abandoned.Next().Has("answered")
	abandoned.Close()
	askerLog.Wait("an answered call was cancelled")

	question = ask(holder, "orphaned", "")
	a.Stop()
	question.answer(elsewhere, "late").Answer().ToolError("has stopped", "make the call again")
}

// The adapters register as they do under "mcpfront adapt".
func TestCallerKeepsToOneOfSeveralInstancesThroughEveryReplica(t *testing.T) {
	t.Parallel()
	var callers []string
	for i := range 24 {
		callers = append(callers, fmt.Sprint("caller", i))
	}
	config := fleetConfig(t, callers...)
	a, b := fronttest.Launch(t, config), fronttest.Start(t, config)
	fronttest.Receive(t, a.Ready())
	for _, replica := range []*fronttest.Replica{a, b} {
		server := statefulURL(t)
		server.Sessions = "per_caller"
		backend, _ := runAdapter(t, server)
		replica.Join(backend)
	}
	for _, replica := range []*fronttest.Replica{a, b} {
		fronttest.Await(t, func() string { return fmt.Sprint(strings.Count(replica.Log.String(), "instance joined"), " joined") }, "2 joined")
	}

	processes := map[int]bool{}
	for _, caller := range callers {
		first := count(as(a, caller))
		if second := count(as(b, caller)); second.session != first.session || second.count != 2 {
			t.Errorf("%s has %+v through one replica, and %+v through the other", caller, first, second)
		}
		processes[first.process] = true
	}
	if len(processes) != 2 {
		t.Errorf("all callers went to the instances %v", processes)
	}
}

func TestStatusWarnsOfSessionsThatEachReplicaKeepsApart(t *testing.T) {
	t.Parallel()
	server := newQuirky(t, false, func(http.ResponseWriter, seen) bool { return false }).config
	server.Sessions = "per_caller"
	backend, _ := runAdapter(t, server)
	fronttest.Contains(t, fmt.Sprint(fronttest.Start(t, fleetConfig(t), backend).Status().Warnings), "mcpfront adapt")
	fronttest.Lacks(t, fmt.Sprint(fronttest.Start(t, frontend.Config{}, backend).Status().Warnings), "mcpfront adapt")
}

func TestHeldQuestionGoesBackToItsOwnInstance(t *testing.T) {
	t.Parallel()
	front := fronttest.Start(t, withCallers("ann"))
	for range 2 {
		backend, _ := runAdapter(t, statefulCommand(t))
		front.Join(backend)
	}
	fronttest.Await(t, func() string { return fmt.Sprint(strings.Count(front.Log.String(), "instance joined"), " joined") }, "2 joined")
	for ann, round := as(front, "ann"), 0; round < 20; round++ {
		ask(ann, "the colour", "").answer(ann, "blue").Answer().Succeeded("the colour is blue")
	}
}
