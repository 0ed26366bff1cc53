// Package cli_test drives the mcpfront binary as its users do.
package cli_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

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
	command := exec.Command(testenv.Build(t, "cmd/mcpfront"), args...)
	command.Dir = t.TempDir()
	command.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "MCPFRONT_") || strings.HasPrefix(variable, "OTEL_")
	}), e...)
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

// server is a frontend that has said that it is ready.
type server struct {
	*testenv.Process `json:"-"`
	t                *testing.T

	MCP      string `json:"mcp"`
	Registry string `json:"registry"`
	Admin    string `json:"admin"`
}

func (e env) start(t *testing.T, args ...string) *server {
	t.Helper()
	return awaitReady(t, e.command(t, slices.Concat(args, freePorts, []string{"--log-format", "json"})...))
}

func start(t *testing.T, args ...string) *server {
	t.Helper()
	return env{}.start(t, args...)
}

func awaitReady(t *testing.T, command *exec.Cmd) *server {
	t.Helper()
	s := &server{Process: testenv.StartCommand(t, command), t: t}
	s.WaitUntil(func() error { return json.Unmarshal([]byte(s.line(`"msg":"ready"`)), s) })
	return s
}

// line returns the first line of output that has all the texts.
func (s *server) line(texts ...string) string {
	for line := range strings.Lines(s.Logs()) {
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(line, text) }) {
			return line
		}
	}
	return ""
}

// client runs one of the client commands against the server.
func (s *server) client(args ...string) outcome {
	s.t.Helper()
	return run(s.t, append(args, "--url", s.MCP)...)
}

// eventually repeats a client command until it succeeds and prints text.
func (s *server) eventually(text string, args ...string) {
	s.t.Helper()
	s.WaitUntil(func() error { return s.client(args...).is(0, text) })
}

// listen returns a listen command whose subscription has been acknowledged.
func (s *server) listen(args ...string) *testenv.Process {
	s.t.Helper()
	listener := testenv.StartCommand(s.t, env{}.command(s.t, append([]string{"listen", "--url", s.MCP}, args...)...))
	listener.WaitLog("Listening")
	return listener
}

// toolCall is a 2026-07-28 request. Meta is more members for its _meta, each ending in a comma.
func toolCall(name, arguments, meta string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s,"_meta":{%s`+
		`"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}}`, name, arguments, meta)
}

// post calls a tool without the binary's own client, and returns once the answer starts.
func (s *server) post(name, arguments, meta string) io.Reader {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.MCP, strings.NewReader(toolCall(name, arguments, meta)))
	must(s.t, err)
	request.Header = http.Header{
		"Content-Type": {"application/json"}, "Mcp-Protocol-Version": {"2026-07-28"}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {name},
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	s.t.Cleanup(func() { response.Body.Close() })
	return response.Body
}

func get(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantBody(t *testing.T, body io.Reader, text string) {
	t.Helper()
	got, err := io.ReadAll(body)
	must(t, err)
	if !bytes.Contains(got, []byte(text)) {
		t.Fatalf("the answer lacks %q: %s", text, got)
	}
}

// replaceFile changes a file in one step.
func replaceFile(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.WriteFile(path+".new", []byte(content), 0o600))
	must(t, os.Rename(path+".new", path))
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}
