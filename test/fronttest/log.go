package fronttest

import (
	"context"
	"fmt"
	"log/slog"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// Log is a log that a test can read while it is written.
type Log struct {
	testenv.Buffer
	t testing.TB
}

// NewLog returns a log that is shown if the test fails.
func NewLog(t testing.TB) *Log {
	l := &Log{t: t}
	t.Cleanup(func() {
		if text := l.String(); t.Failed() && text != "" {
			t.Logf("log:\n%.20000s", text)
		}
	})
	return l
}

// Logger writes JSON lines to the log.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewJSONHandler(l, nil)) }

// Wait waits until the log holds text.
func (l *Log) Wait(text string) {
	l.t.Helper()
	Await(l.t, l.String, text)
}

// Options returns options for a [Session] that write a line to the log for each notification.
func (l *Log) Options() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ProgressNotificationHandler: func(_ context.Context, n *mcp.ProgressNotificationClientRequest) {
			fmt.Fprintln(l, "progress", n.Params.Progress, "of", n.Params.Total)
		},
		LoggingMessageHandler: func(_ context.Context, n *mcp.LoggingMessageRequest) {
			fmt.Fprintln(l, "log", n.Params.Level, n.Params.Data)
		},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { fmt.Fprintln(l, "tools changed") },
		ResourceUpdatedHandler: func(_ context.Context, n *mcp.ResourceUpdatedNotificationRequest) {
			fmt.Fprintln(l, "updated", n.Params.URI)
		},
	}
}
