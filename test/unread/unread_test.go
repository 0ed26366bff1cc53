// Package unread_test runs the command with logs that nobody reads.
package unread_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// largeCall makes an audit line of about 64 KB.
var largeCall = fmt.Sprintf(`"name":"getStockByProduct","arguments":{"productCode":%q}`, strings.Repeat("x", 60_000))

// enoughCalls are twice as many large calls as fill the audit log's queue.
const enoughCalls = 140

// fullPipe returns a pipe in which the next write blocks.
func fullPipe(t *testing.T) (reader, writer *os.File) {
	reader, writer, err := os.Pipe()
	fronttest.Check(t, err)
	t.Cleanup(func() { _, _ = reader.Close(), writer.Close() })
	fronttest.Check(t, writer.SetWriteDeadline(time.Now().Add(500*time.Millisecond)))
	if _, err := writer.WriteString(strings.Repeat("\n", 2<<20)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("the pipe did not fill: %v", err)
	}
	return reader, writer
}

// read reads a pipe from now on, until the test closes it.
func read(t *testing.T, pipe *os.File) *fronttest.Log {
	log, done := fronttest.NewLog(t), make(chan struct{})
	go func() {
		defer close(done)
		_, _ = io.Copy(log, pipe) // It ends with the error of a closed pipe.
	}()
	t.Cleanup(func() {
		_ = pipe.Close()
		<-done
	})
	return log
}

func command(t *testing.T, args ...string) *exec.Cmd {
	c := testenv.Command(t, testenv.Build(t, "cmd/mcpfront"), args...)
	c.Env = []string{"MCPFRONT_AUDIT_ARGUMENTS=true"}
	return c
}

func startDemo(t *testing.T, stdout, stderr io.Writer) (*testenv.Frontend, fronttest.Client) {
	demo := testenv.NewFrontend(t)
	c := command(t, "demo", "--listen", demo.MCP, "--registry-listen", demo.Registry, "--admin-listen", demo.Admin)
	c.Stdout, c.Stderr = stdout, stderr
	demo.Process = testenv.StartCommand(t, c)
	demo.WaitListening(demo.MCP)
	return demo, fronttest.NewClient(t, demo.URL())
}

// fillAudit calls until it is refused, and returns the number of calls that ran.
func fillAudit(t *testing.T, client fronttest.Client) int {
	for ran := range enoughCalls {
		response := client.Send("tools/call", largeCall)
		if answer := response.Answer(); response.Status == http.StatusServiceUnavailable {
			answer.Has("the audit log is not being read")
			return ran
		}
	}
	t.Fatal("no call was refused")
	return 0
}

func wantUnready(t *testing.T, demo *testenv.Frontend, cause string) {
	t.Helper()
	demo.WaitUntil(func() error {
		if page := string(demo.AdminPage("/readyz")); !strings.Contains(page, cause) || testenv.Ready(demo.Admin) == nil {
			return fmt.Errorf("/readyz says %q", page)
		}
		return nil
	})
	if status := demo.Status(); status.State != "unhealthy" || !strings.Contains(fmt.Sprint(status.Warnings), cause) {
		t.Errorf("the status page says %s, and warns of %q", status.State, status.Warnings)
	}
	if !strings.Contains(string(demo.AdminPage("/metrics")), "mcpfront_") {
		t.Error("there are no metrics")
	}
}

func TestCallsAreRefusedUntilTheAuditLogIsReadAgain(t *testing.T) {
	t.Parallel()
	reader, writer := fullPipe(t)
	demo, client := startDemo(t, writer, nil)
	ran := fillAudit(t, client)
	wantUnready(t, demo, "the audit log is not being read")

	audit := read(t, reader)
	demo.WaitReady()
	client.Call("getStockByProduct", `{"productCode":"COMIC_BOOKS"}`).Succeeded()
	audit.Wait("COMIC_BOOKS")
	if recorded := strings.Count(audit.String(), `"backend":`); recorded != ran+1 {
		t.Errorf("%d calls ran, and %d are recorded", ran+1, recorded)
	}
}

func TestDrainEndsThoughNeitherLogIsRead(t *testing.T) {
	t.Parallel()
	_, writer := fullPipe(t)
	demo, client := startDemo(t, writer, writer)
	fillAudit(t, client)
	if status := demo.Stop(); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
}

func TestUnreadStandardErrorFailsReadinessButNoCall(t *testing.T) {
	t.Parallel()
	reader, writer := fullPipe(t)
	demo, client := startDemo(t, nil, writer)
	wantUnready(t, demo, "standard error is not being read")
	client.Call("getStockByProduct", `{"productCode":"COMIC_BOOKS"}`).Succeeded()
	read(t, reader).Wait("The demo serves MCP")
	demo.WaitReady()
}

func TestStdioAnswersAndEndsThoughStandardErrorIsNotRead(t *testing.T) {
	t.Parallel()
	c := command(t, "demo", "--stdio")
	_, c.Stderr = fullPipe(t)
	in, err := c.StdinPipe()
	fronttest.Check(t, err)
	out, err := c.StdoutPipe()
	fronttest.Check(t, err)
	process, answers := testenv.StartCommand(t, c), fronttest.NewLines(t, out)
	_, request := fronttest.Client{}.Modern("tools/call", largeCall)
	var last fronttest.Message
	for range enoughCalls {
		_, err := fmt.Fprintln(in, request)
		fronttest.Check(t, err)
		last = answers.Answer()
	}
	last.Has("the audit log is not being read")
	fronttest.Check(t, in.Close())
	if status := process.Wait(); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
}

func TestAdaptServesAndEndsThoughStandardErrorIsNotRead(t *testing.T) {
	t.Parallel()
	front := testenv.NewFrontend(t)
	testenv.StartFrontends("audit: false", front)
	c := command(t, "adapt", "--grpc", testenv.Address(t), "--register", front.Registry)
	_, c.Stderr = fullPipe(t)
	adapt := testenv.StartCommand(t, c)
	// Nothing listens at the service's address, so the instance is never healthy.
	front.WaitLog("instance joined")
	if status := adapt.Stop(); status != 0 {
		t.Errorf("the exit status is %d", status)
	}
}

func TestFailureEndsTheProcessThoughItCannotBePrinted(t *testing.T) {
	t.Parallel()
	c := command(t, "serve", "--config", "missing.yaml")
	_, c.Stderr = fullPipe(t)
	if status := testenv.StartCommand(t, c).Wait(); status != 1 {
		t.Errorf("the exit status is %d", status)
	}
}
