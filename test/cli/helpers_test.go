// Package cli_test drives the mcpfront binary as its users do.
package cli_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// TestMain runs more tests at once than there are cores, as they mostly wait.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	m.Run()
}

var freePorts = []string{"--listen", "127.0.0.1:0", "--registry-listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"}

// env is the variables that a command gets, in place of the developer's own settings.
type env []string

func (e env) command(t *testing.T, args ...string) *exec.Cmd {
	command := testenv.Command(t, testenv.Build(t, "cmd/mcpfront"), args...)
	command.Env = append(command.Env, e...)
	return command
}

type outcome struct {
	t              *testing.T
	stdout, stderr string
	status         int
}

func finish(t *testing.T, command *exec.Cmd) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	status := testenv.StartCommand(t, command).Wait()
	return outcome{t, stdout.String(), stderr.String(), status}
}

func (e env) run(t *testing.T, args ...string) outcome {
	t.Helper()
	return finish(t, e.command(t, args...))
}

func run(t *testing.T, args ...string) outcome {
	t.Helper()
	return env{}.run(t, args...)
}

// is compares the exit status, and looks for texts in either stream.
func (o outcome) is(status int, texts ...string) error {
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(o.stdout+o.stderr, text) })
	if o.status != status || len(missing) > 0 {
		return fmt.Errorf("exit status %d, want %d; missing %q\nstdout: %s\nstderr: %s", o.status, status, missing, o.stdout, o.stderr)
	}
	return nil
}

func (o outcome) want(status int, texts ...string) outcome {
	o.t.Helper()
	if err := o.is(status, texts...); err != nil {
		o.t.Fatal(err)
	}
	return o
}

func (o outcome) without(text string) outcome {
	o.t.Helper()
	if strings.Contains(o.stdout+o.stderr, text) {
		o.t.Fatalf("the output has %q\nstdout: %s\nstderr: %s", text, o.stdout, o.stderr)
	}
	return o
}

func (o outcome) prints(stdout string) {
	o.t.Helper()
	if o.want(0); o.stdout != stdout {
		o.t.Fatalf("stdout is %q, want %q", o.stdout, stdout)
	}
}

// endpoint is an MCP URL that the client commands are run against.
type endpoint struct {
	t   *testing.T
	url string
}

// server is a frontend that has said that it is ready.
type server struct {
	*testenv.Frontend
	endpoint
}

func awaitReady(t *testing.T, command *exec.Cmd) *server {
	t.Helper()
	frontend := testenv.FrontendOf(t, command)
	return &server{frontend, endpoint{t, frontend.URL()}}
}

func (e env) start(t *testing.T, args ...string) *server {
	t.Helper()
	return awaitReady(t, e.command(t, slices.Concat(args, freePorts, []string{"--log-format", "json"})...))
}

func start(t *testing.T, args ...string) *server {
	t.Helper()
	return env{}.start(t, args...)
}

// client runs one of the client commands against the endpoint.
func (s endpoint) client(args ...string) outcome {
	s.t.Helper()
	return run(s.t, append(args, "--url", s.url)...)
}

// eventually repeats a client command until it succeeds and prints text.
func (s *server) eventually(text string, args ...string) {
	s.t.Helper()
	s.WaitUntil(func() error { return s.client(args...).is(0, text) })
}

// listen returns a listen command whose subscription has been acknowledged.
func (s endpoint) listen(args ...string) *testenv.Process {
	s.t.Helper()
	listener := testenv.StartCommand(s.t, env{}.command(s.t, append([]string{"listen", "--url", s.url}, args...)...))
	listener.WaitLog("Listening")
	return listener
}

// post calls a tool without the binary's own client, and returns once the answer starts. Meta is more members for its _meta.
func (s endpoint) post(name, arguments, meta string) *fronttest.Response {
	s.t.Helper()
	c := fronttest.NewClient(s.t, s.url)
	c.Meta = meta
	return c.Send("tools/call", fmt.Sprintf(`"name":%q,"arguments":%s`, name, arguments))
}

// replaceFile changes a file in one step.
func replaceFile(t *testing.T, path, content string) {
	t.Helper()
	fronttest.Check(t, os.WriteFile(path+".new", []byte(content), 0o600))
	fronttest.Check(t, os.Rename(path+".new", path))
}
