package cli_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/internal/status"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// launch starts a frontend, and does not wait until it is ready.
func launch(t *testing.T, config string) *server {
	front := testenv.NewFrontend(t)
	front.Launch(config)
	return &server{front, endpoint{t, front.URL()}}
}

// clinic is what the status page says of a subject's backend.
func (s *server) clinic() status.Backend {
	for _, backend := range s.Status().Backends {
		if backend.Name == "clinic" {
			return backend
		}
	}
	return status.Backend{}
}

// awaitClinic waits until the status of a subject's backend, as text, has all these parts.
func (s *server) awaitClinic(parts ...string) {
	s.t.Helper()
	fronttest.Await(s.t, func() string { return fmt.Sprintf("%+v", s.clinic()) }, parts...)
}

func (s *server) check() fronttest.Message { return s.post(healthTool, "{}", "").Answer() }

func (s *server) tools() []string { return fronttest.NewClient(s.t, s.url).Tools() }

// eachHost runs a test with each kind of adapter, inside a frontend and under adapt.
// host is the process that has the adapter, and path its config file.
func eachHost(t *testing.T, test func(t *testing.T, service *subject, front *server, host *testenv.Process, path string)) {
	for _, command := range []string{"serve", "adapt"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			eachKind(t, func(t *testing.T, service *subject) {
				path := testenv.WriteFile(t, "front.yaml", service.config("right"))
				if command == "serve" {
					front := start(t, "serve", "--config", path)
					test(t, service, front, front.Process, path)
					return
				}
				front := start(t, "serve")
				host := testenv.StartCommand(t, env{}.command(t, "adapt", "--config", path, "--register", front.Registry))
				front.WaitInstances(1)
				test(t, service, front, host, path)
			})
		})
	}
}

func TestReadinessWaitsForAnAdaptersTools(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, service *subject) {
		release := service.holdUp()
		front := launch(t, service.config("right"))
		fronttest.Receive(t, service.asked)
		time.Sleep(2500 * time.Millisecond) // This is how slow the service is.
		fronttest.Contains(t, string(front.AdminPage("/readyz")), "starting")
		release()
		front.WaitReady()
		front.check().Succeeded("SERVING")
	})
}

func TestReadinessWaitsNoLongerThanReadyTimeout(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, service *subject) {
		release := service.holdUp()
		config := service.config("right") + "ready_timeout: 100ms"
		run(t, "check", "--config", testenv.WriteFile(t, "front.yaml", config)).want(3, "still reading", "could not be read: clinic")
		front := launch(t, config)
		front.WaitReady()
		front.awaitClinic("Health:failing", "still reading")
		release()
		front.awaitClinic("Health:healthy", healthTool)
	})
}

func TestServiceThatRefusesHoldsNothingUp(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, service *subject) {
		launch(t, service.config("wrong")+"ready_timeout: 1h").WaitReady()
		service.stop()
		launch(t, service.config("right")+"ready_timeout: 1h").WaitReady()
	})
}

func TestStdioAnswersOnceItsAdapterHasTools(t *testing.T) {
	t.Parallel()
	service := startSubject(t, "openapi")
	release := service.holdUp()
	command := env{}.command(t, "stdio", "--config", testenv.WriteFile(t, "front.yaml", service.config("right")))
	_, request := fronttest.Client{}.Modern("tools/list", "")
	var stdout testenv.Buffer
	command.Stdin, command.Stdout = strings.NewReader(request+"\n"), &stdout
	process := testenv.StartCommand(t, command)
	fronttest.Receive(t, service.asked)
	release()
	process.Wait()
	fronttest.Contains(t, stdout.String(), healthTool)
}

func TestReloadWithdrawsNothing(t *testing.T) {
	t.Parallel()
	eachHost(t, func(t *testing.T, service *subject, front *server, host *testenv.Process, path string) {
		const notice = "the changed settings are not in use"
		hangUp(t, host, path, service.config("next", "descriptions: {"+healthTool+": Takes the pulse.}"), notice)
		fronttest.Await(t, func() string { return string(front.AdminPage("/")) }, notice, "Unauthorized")
		// An adapter that has been replaced stops half a second later.
		for range 10 {
			front.check().Succeeded("SERVING")
			time.Sleep(70 * time.Millisecond)
		}
		front.awaitClinic("Health:healthy")

		old := front.clinic().Instances[0].ID
		service.token.Store("next")
		front.WaitUntil(func() error {
			if !slices.Contains(front.tools(), healthTool) {
				t.Fatal("the tool was withdrawn")
			}
			if slices.ContainsFunc(front.clinic().Instances, func(i status.Instance) bool { return i.ID == old }) {
				return errors.New("the old adapter still serves")
			}
			return nil
		})
		front.check().Succeeded("SERVING")
		fronttest.Contains(t, string(front.AdminPage("/")), "Takes the pulse.")
		fronttest.Lacks(t, string(front.AdminPage("/")), notice)
	})
}

var healthyClinics = regexp.MustCompile(`(?m)^mcpfront_instances\{health="healthy",mcpfront_backend="clinic".*\} (\d+)$`)

func TestHealthIsTheServicesHealth(t *testing.T) {
	t.Parallel()
	eachHost(t, func(t *testing.T, service *subject, front *server, _ *testenv.Process, _ string) {
		wantHealthy := func(count string) {
			t.Helper()
			if metric := healthyClinics.FindSubmatch(front.AdminPage("/metrics")); metric == nil || string(metric[1]) != count {
				t.Fatalf("the metric is %q, want %s", metric, count)
			}
		}
		front.awaitClinic("Health:healthy")
		wantHealthy("1")

		service.token.Store("rotated")
		front.awaitClinic("Health:failing", "Unauthorized")
		wantHealthy("0")
		_, tool, _ := strings.Cut(string(front.AdminPage("/?q="+healthTool)), `class="offer"`)
		tool, _, _ = strings.Cut(tool, "</details>")
		fronttest.Contains(t, tool, "backend down", "Unauthorized")
		service.token.Store("right")
		front.awaitClinic("Health:healthy")

		service.stop()
		front.awaitClinic("Health:failing", "connection refused", healthTool)
		wantHealthy("0")
		front.check().ToolError("did not run")
	})
}

// joinRival runs a backend that came by itself, and also has a tool called healthTool.
func joinRival(t *testing.T, front *server) {
	rival := backends.New("rival")
	backends.AddTool(rival, backends.Tool{Name: healthTool}, func(context.Context, struct{}) (string, error) { return "the rival", nil })
	fronttest.Run(t, func(ctx context.Context) error {
		return rival.Serve(ctx, backends.Config{Register: []string{front.Registry}, Drain: 100 * time.Millisecond, Logger: fronttest.NewLog(t).Logger()})
	})
	fronttest.Await(t, func() string { return fmt.Sprint(front.Status().Backends) }, "rival")
}

func TestReplicaThatStartsWhileTheServiceIsDownListsWhatTheOthersDo(t *testing.T) {
	t.Parallel()
	eachKind(t, func(t *testing.T, service *subject) {
		// The entry below the service's is a second adapter with the same tool, whose service stays up.
		_, second, _ := strings.Cut(startSubject(t, "openapi").config("right"), "\n")
		config := testenv.FleetConfig(testenv.StartRedis(t).URL()) + "lease: 2s\n" + service.config("right") + strings.Replace(second, "clinic", "second", 1)
		front := launch(t, config)
		front.WaitReady()
		joinRival(t, front)
		want := front.tools()
		service.stop()

		// A rolling restart leaves no replica that has ever read the service.
		for range 2 {
			next := launch(t, config)
			next.WaitReady()
			if got := next.tools(); !slices.Equal(got, want) {
				t.Fatalf("the new replica lists %q, want %q", got, want)
			}
			next.check().ToolError(`backend \"clinic\" is unavailable`, "did not run")
			next.awaitClinic("Health:failing", "connection refused")
			front.Stop()
			front = next
		}
		service.start()
		front.awaitClinic("Health:healthy", "Name:"+healthTool)
		front.check().Succeeded("SERVING")
	})
}

func TestAdaptThatIsRestartedWhileTheServiceIsDownKeepsItsNames(t *testing.T) {
	t.Parallel()
	service, front := startSubject(t, "grpc"), start(t, "serve")
	adapt := func() *testenv.Process {
		path := testenv.WriteFile(t, "front.yaml", service.config("right"))
		return testenv.StartCommand(t, env{}.command(t, "adapt", "--config", path, "--register", front.Registry))
	}
	old := adapt()
	front.WaitInstances(1)
	joinRival(t, front)
	service.stop()
	adapt().WaitLog("registered")
	old.Stop()
	front.check().ToolError(`backend \"clinic\" is unavailable`)
	service.start()
	front.awaitClinic("Health:healthy")
	front.check().Succeeded("SERVING")
}

func TestAdapterOfTheConfigTakesItsNameFromABackendThatCameByItself(t *testing.T) {
	t.Parallel()
	service := startSubject(t, "openapi")
	service.stop()
	front := launch(t, service.config("right"))
	front.WaitReady()
	joinRival(t, front)
	front.check().Succeeded("the rival")
	service.start()
	front.awaitClinic("Health:healthy")
	front.check().Succeeded("SERVING")
}
