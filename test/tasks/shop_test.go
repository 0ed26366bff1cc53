// Package tasks_test tries tasks through the wire, on frontends inside the test. Package fleet has the faults of real processes.
package tasks_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	completed = `"status":"completed"`
	failed    = `"status":"failed"`
	cancelled = `"status":"cancelled"`
	lease     = 2 * time.Second
)

// TestMain runs more tests at once than there are cores, as they mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}

// order says what a job does, in the order of its fields.
type order struct {
	Note       string `json:"note,omitzero" description:"Comes back in the result"`
	AskFirst   bool   `json:"askFirst,omitzero" description:"Confirm, and then start the task"`
	Checkpoint string `json:"checkpoint,omitzero"`
	Asks       int    `json:"asks,omitzero" description:"How many questions to put, one after the other"`
	Hold       bool   `json:"hold,omitzero" description:"Report progress, and wait for the test"`
	Fail       string `json:"fail,omitzero" enum:"tool,internal"`
	Bytes      int    `json:"bytes,omitzero" description:"How much to pad the result"`
}

type receipt struct {
	Note       string `json:"note"`
	Checkpoint string `json:"checkpoint"`
	Caller     string `json:"caller"`
	Key        string `json:"key" description:"The header X-Key"`
	Padding    string `json:"padding,omitzero"`
}

// shop is one or two frontends with a backend whose tools are jobs.
type shop struct {
	*fronttest.Replica
	t *testing.T
	// other is a second replica, or without Redis the same one.
	other  *fronttest.Replica
	redis  *testenv.Redis
	config frontend.Config

	// release lets one job that holds go on, and stopped gets the cause with which one was stopped instead.
	release chan struct{}
	stopped chan error
	// worked counts the runs that have got past their questions.
	worked atomic.Int32
}

// inBothStores runs a test on a single replica, and on two with Redis.
func inBothStores(t *testing.T, config frontend.Config, test func(*testing.T, *shop)) {
	t.Parallel()
	for name, redis := range map[string]func(testing.TB, ...string) *testenv.Redis{"in memory": nil, "in Redis": testenv.StartRedis} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var store *testenv.Redis
			if redis != nil {
				store = redis(t)
			}
			s := openShop(t, config, store)
			s.join()
			test(t, s)
		})
	}
}

// openShop starts the frontends. A client's token is its name, followed by its scopes.
func openShop(t *testing.T, config frontend.Config, redis *testenv.Redis) *shop {
	config.Limits.Lease = lease
	config.Auth.Verify = func(r *http.Request) (frontend.Caller, error) {
		words := strings.Split(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), "+")
		return frontend.Caller{Subject: words[0], Scopes: words[1:], Claims: map[string]json.RawMessage{"team": json.RawMessage(`"blue"`)}}, nil
	}
	if redis != nil {
		config.Redis, config.Secrets = redis.URL(), []string{testenv.Secret}
	}
	s := &shop{t: t, redis: redis, config: config, release: make(chan struct{}), stopped: make(chan error, 100)}
	if s.Replica = fronttest.Launch(t, config); redis != nil {
		s.other = fronttest.Launch(t, config)
	} else {
		s.other = s.Replica
	}
	for _, replica := range []*fronttest.Replica{s.Replica, s.other} {
		fronttest.Receive(t, replica.Ready())
		replica.Client = replica.WithToken("alice")
	}
	return s
}

// join runs one more instance, and waits until both replicas can call some instance.
func (s *shop) join() (stop func()) {
	b := backends.New("jobs")
	backends.AddTool(b, backends.Tool{Name: "job", Task: backends.MayBeTask}, s.work)
	backends.AddTool(b, backends.Tool{Name: "must", Task: backends.MustBeTask}, s.work)
	backends.AddTool(b, backends.Tool{Name: "later", Task: backends.MayBeTask, DeferTask: true}, s.work)
	backends.AddTool(b, backends.Tool{Name: "hasty", Task: backends.MayBeTask, Timeout: 3 * time.Second}, s.work)
	backends.AddTool(b, backends.Tool{Name: "plain"}, s.work)
	backends.AddTool(b, backends.Tool{Name: "text", Task: backends.MayBeTask}, func(ctx context.Context, in order) (string, error) {
		done, err := s.work(ctx, in)
		return "done with " + done.Note, err
	})
	backends.AddTool(b, backends.Tool{Name: "broken", Task: backends.MayBeTask}, func(context.Context, struct{}) (backends.Result, error) {
		return backends.Result{Content: []backends.Content{backends.Image([]byte{1}, "image/\xe9")}}, nil
	})
	stop = sync.OnceFunc(fronttest.Run(s.t, func(ctx context.Context) error {
		return b.Serve(ctx, backends.Config{
			Register: []string{s.Registry, s.other.Registry}, Drain: lease, Logger: fronttest.NewLog(s.t).Logger(), TracerProvider: s.config.TracerProvider,
		})
	}))
	for _, replica := range []*fronttest.Replica{s.Replica, s.other} {
		fronttest.Await(s.t, func() string { return fmt.Sprintf("%+v", replica.Status().Backends) }, "Name:plain", "Health:healthy")
	}
	return stop
}

func (s *shop) awaitInstances(count int) {
	s.t.Helper()
	fronttest.Await(s.t, func() string {
		return fmt.Sprint(strings.Count(fmt.Sprintf("%+v", s.Status().Backends), "Health:healthy"))
	}, fmt.Sprint(count))
}

func (s *shop) work(ctx context.Context, in order) (receipt, error) {
	done := receipt{Note: in.Note, Checkpoint: string(backends.Checkpoint(ctx)), Caller: backends.CallerOf(ctx).Subject, Key: backends.Headers(ctx).Get("X-Key")}
	var err error
	if in.AskFirst {
		if err = backends.Confirm(ctx, "Begin?"); err == nil {
			err = backends.StartTask(ctx)
		}
	}
	if in.Checkpoint != "" && err == nil {
		err = backends.SaveCheckpoint(ctx, []byte(in.Checkpoint))
	}
	for i := 0; i < in.Asks && err == nil; i++ {
		err = backends.Confirm(ctx, fmt.Sprint("Question ", i+1))
	}
	if err != nil {
		return done, err
	}
	if s.worked.Add(1); in.Hold {
		backends.Progress(ctx, 1, 2, "halfway through "+in.Note)
		select {
		case <-s.release:
		case <-ctx.Done():
			s.stopped <- context.Cause(ctx)
			return done, ctx.Err()
		}
	}
	done.Padding = strings.Repeat("x", in.Bytes)
	return done, map[string]error{"tool": backends.ToolError("no such order"), "internal": errors.New("the password is wrong")}[in.Fail]
}

// finishOne lets one job that holds go on.
func (s *shop) finishOne() {
	s.t.Helper()
	select {
	case s.release <- struct{}{}:
	case <-time.After(time.Minute):
		s.t.Fatal("no job holds")
	}
}

// hold starts a task, and waits until it holds.
func (s *shop) hold(tool string) fronttest.Task {
	s.t.Helper()
	task := s.StartTask(tool, `{"hold":true}`)
	task.Await("halfway")
	return task
}

// reload changes the settings of both replicas.
func (s *shop) reload(edit func(*frontend.Config)) {
	s.t.Helper()
	edit(&s.config)
	fronttest.Check(s.t, errors.Join(s.Reload(s.config), s.other.Reload(s.config)))
}

func (s *shop) wantWorked(want int32) {
	s.t.Helper()
	if got := s.worked.Load(); got != want {
		s.t.Errorf("the work began %d times, want %d", got, want)
	}
}

func (s *shop) wantStopped(cancelled bool) {
	s.t.Helper()
	if cause := fronttest.Receive(s.t, s.stopped); errors.Is(cause, backends.ErrTaskCancelled) != cancelled {
		s.t.Errorf("the handler was stopped with the cause %q", cause)
	}
}

func tools(names ...string) frontend.Selector { return frontend.Selector{Tools: names} }
