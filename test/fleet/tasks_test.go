package fleet_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	completed = `"status":"completed"`
	failed    = `"status":"failed"`
)

// job is a task that takes steps until it is told to finish.
type job struct {
	fronttest.Task
	f           *fleet
	label, flag string
}

func startTaskFleet(t *testing.T, redisURL string, config ...string) *fleet {
	t.Helper()
	f := startFrontends(t, redisURL, config...)
	f.startWork("-jobs")
	return f
}

// startJob returns once the task has taken a step. more is members of its arguments, each followed by a comma.
func (f *fleet) startJob(tool, label, more string) job {
	f.t.Helper()
	flag := filepath.Join(f.t.TempDir(), "finish")
	j := job{f.balanced.StartTask(tool, fmt.Sprintf(`{%s"label":%q,"until":%q}`, more, label, flag)), f, label, flag}
	j.Await("step ")
	return j
}

// instance returns the process that has reported the task's latest step.
func (j job) instance() *testenv.Process {
	j.f.t.Helper()
	for _, instance := range j.f.work {
		if regexp.MustCompile(fmt.Sprintf(` on %d"`, instance.PID())).MatchString(j.Get().Text) {
			return instance
		}
	}
	j.f.t.Fatalf("no instance runs %s", j.Get().Text)
	return nil
}

// awaitMove waits until the task takes steps on another instance than this one.
func (j job) awaitMove(from *testenv.Process) {
	j.f.t.Helper()
	others := slices.DeleteFunc(slices.Clone(j.f.work), func(p *testenv.Process) bool { return p == from || p.Exited() })
	j.Await(fmt.Sprintf(` on %d"`, others[0].PID()))
}

func (j job) allowToFinish() { fronttest.Check(j.f.t, os.WriteFile(j.flag, nil, 0o600)) }

// finish waits for the task's result, and returns the step from which its last run went on.
func (j job) finish(wantRuns int) (from int) {
	j.f.t.Helper()
	j.allowToFinish()
	found := regexp.MustCompile(`"structuredContent":{"from":(\d+)`).FindStringSubmatch(j.Await(completed, "structuredContent").Text)
	j.wantRuns(wantRuns)
	from, _ = strconv.Atoi(found[1])
	return from
}

func (j job) wantRuns(want int) {
	j.f.t.Helper()
	if got := runs(j.f.work...)[j.label]; got != want {
		j.f.t.Errorf("the task %q has run %d times, want %d", j.label, got, want)
	}
}

// outlast waits until the task has taken as many more steps as fit into the time after which a silent run is given up.
func (j job) outlast() {
	j.f.t.Helper()
	step := func() int {
		number, _ := strconv.Atoi(regexp.MustCompile(`step (\d+) on`).FindStringSubmatch(j.Await("step ").Text)[1])
		return number
	}
	end := step() + int(forgotten.Seconds()*10)
	testenv.Eventually(j.f.t, func() error {
		if at := step(); at < end {
			return fmt.Errorf("the task is at step %d of %d", at, end)
		}
		return nil
	})
}

func TestTaskOutlivesEveryFrontend(t *testing.T) {
	t.Parallel()
	f := startTaskFleet(t, testenv.StartRedis(t).URL())
	running, ending := f.startJob("job", "running", ""), f.startJob("job", "ending", "")
	for _, frontend := range f.frontends {
		frontend.Stop()
		testenv.StartFrontends(f.config, frontend)
	}
	for _, frontend := range f.frontends {
		frontend.Kill()
	}
	ending.allowToFinish()
	// The time that passes is the fault: each lease runs out while there is no frontend.
	time.Sleep(forgotten)
	testenv.StartFrontends(f.config, f.frontends...)
	running.Task, ending.Task = running.Through(f.direct(0).Client), ending.Through(f.direct(1).Client)
	ending.finish(1)
	running.outlast()
	running.finish(1)
}

func TestTaskGoesOnElsewhereOnlyIfThatIsSafe(t *testing.T) {
	t.Parallel()
	for name, signal := range map[string]syscall.Signal{"drained": syscall.SIGTERM, "killed": syscall.SIGKILL} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := startFrontends(t, testenv.StartRedis(t).URL())
			doomed := f.startInstance("-jobs")
			f.waitInstances(1)
			saving, idempotent, other := f.startJob("job", "saving", `"checkpoints":true,`), f.startJob("rerun", "idempotent", ""), f.startJob("job", "other", "")
			asking, quick := f.balanced.StartTask("job", `{"confirm":true}`), f.startJob("job", "quick", "")
			asking.Await("Go on?")
			f.work = []*testenv.Process{doomed, f.startInstance("-jobs")}
			f.waitInstances(2)

			doomed.Signal(signal)
			saving.awaitMove(doomed)
			idempotent.awaitMove(doomed)
			if signal == syscall.SIGTERM {
				// A task that cannot move may use the drain to finish.
				quick.finish(1)
			}
			if from := saving.finish(2); from == 0 {
				t.Error("the task did not go on from its checkpoint")
			}
			idempotent.finish(2)
			other.Await(failed, "outcome of the task is unknown")
			other.wantRuns(1)
			asking.Confirm()
			asking.Await(completed, "structuredContent")
		})
	}
}

func TestTaskThatKillsItsInstancesIsGivenUp(t *testing.T) {
	t.Parallel()
	f := startTaskFleet(t, testenv.StartRedis(t).URL())
	poison := f.startJob("rerun", "poison", "")
	for range 3 {
		victim := poison.instance()
		victim.Kill()
		poison.awaitMove(victim)
		f.work = append(f.work, f.startInstance("-jobs"))
		f.waitInstances(2)
	}
	poison.instance().Kill()
	poison.Await(failed, "on 4 instances")
	poison.wantRuns(4)
}

func TestFrozenInstanceIsStoppedAndCannotOverwriteItsTask(t *testing.T) {
	t.Parallel()
	f := startFrontends(t, testenv.StartRedis(t).URL())
	frozen := f.startInstance("-jobs")
	f.waitInstances(1)
	moved, ended := f.startJob("job", "moved", `"checkpoints":true,`), f.startJob("job", "ended", "")
	successor := f.startInstance("-jobs")
	f.work = []*testenv.Process{frozen, successor}
	f.waitInstances(2)

	frozen.Signal(syscall.SIGSTOP)
	moved.awaitMove(frozen)
	ended.Await(failed)
	// The frozen instance will wake to find that this one has its result.
	ended.allowToFinish()
	frozen.Signal(syscall.SIGCONT)
	frozen.WaitLog("stopped moved")
	moved.finish(2)
	moved.Get().Has(fmt.Sprintf(`"pid":%d}`, successor.PID()))
	// An instance that drains reports all that it has.
	frozen.Stop()
	ended.Get().Has(failed)
}

func TestRunningTasksOutliveRedisAndAreRecordedAgain(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t)
	f := startTaskFleet(t, redis.URL())
	finished := f.balanced.StartTask("job", "{}")
	finished.Await(completed)
	saving, ending := f.startJob("job", "saving", `"checkpoints":true,`), f.startJob("job", "ending", "")
	asking := f.balanced.StartTask("job", `{"confirm":true}`)
	asking.Await("Go on?")

	redis.Kill()
	ending.allowToFinish()
	f.balanced.WithTasks().Call("job", `{"label":"refused"}`).ToolError("was not started", "Redis")
	saving.Send("tasks/get", "").Is(http.StatusServiceUnavailable)
	redis.Restart()
	for _, frontend := range f.frontends {
		fronttest.Await(t, func() string { return fmt.Sprintf("%+v", frontend.Status().Redis) }, "Connected:true")
	}
	ending.finish(1)
	asking.Confirm()
	asking.Await(completed)
	finished.Get().Failed(-32602, "no longer on record")

	// A poll right after a loss waits for the record. That has all that another instance needs.
	redis.Do("FLUSHALL")
	victim := saving.instance()
	victim.Kill()
	saving.awaitMove(victim)
	if from := saving.finish(2); from == 0 {
		t.Error("the task did not go on from its checkpoint")
	}
	if started := runs(f.work...)["refused"]; started > 0 {
		t.Errorf("the task that was refused has run %d times", started)
	}
}

func TestTasksWorkOnAClusterUnderTheDocumentedACL(t *testing.T) {
	t.Parallel()
	cluster := testenv.StartCluster(t, documentedUser(t))
	f := startTaskFleet(t, asDocumentedUser(cluster.URL()), "max_tasks_per_caller: 1")
	saving := f.startJob("job", "saving", `"checkpoints":true,`)
	victim := saving.instance()
	victim.Kill()
	saving.awaitMove(victim)
	saving.finish(2)
	for range 11 {
		f.balanced.StartTask("job", "{}").Await(completed)
	}
	wantNothingRefused(t, cluster.Nodes...)
}

// The script asserts for itself. Its job outlasts the client's default time limit of a minute.
func TestTypeScriptClientsFinishTasksThroughNginx(t *testing.T) {
	f := startTaskFleet(t, testenv.StartRedis(t).URL())
	script := testenv.StartCommand(t, testenv.Node(t, "tasks.js", f.balanced.URL, filepath.Join(t.TempDir(), "finish")))
	// That minute passes while the test waits for its turn.
	t.Parallel()
	if status := script.WaitUpTo(3 * time.Minute); status != 0 {
		t.Fatalf("the script ended with status %d", status)
	}
	fronttest.Contains(t, script.Logs(), "2.x has its result", "1.x has its result")
}
