package clients

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/budget"
)

// faultyAudit is an embedding program's audit log, which panics at the record of a prompt.
type faultyAudit struct{ slog.Handler }

func (faultyAudit) Enabled(context.Context, slog.Level) bool { return true }

func (faultyAudit) Handle(_ context.Context, record slog.Record) error {
	for attr := range record.Attrs {
		if attr.Equal(slog.String("method", "prompts/get")) {
			panic("the audit log's fault")
		}
	}
	return nil
}

func TestPanicFailsOnlyItsCallOnEachLegacyTransport(t *testing.T) {
	onEachTransport(t, frontend.Config{Audit: slog.New(faultyAudit{})}, func(_ *testing.T, _ *site, open opener) {
		c := open(newest, "{}")
		c.ask("prompts/get", `"name":"media"`).Failed(-32603, "reference")
		c.ask("tools/call", `"name":"numbers"`).Succeeded()
	})
}

func TestPanicFailsOnlyItsCallOnStdio(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	p.send("1", "prompts/get", `"name":"media"`).Next().Failed(-32603, `"id":1,`, "reference")
	p.legacy("2", "prompts/get", `"name":"media"`).Next().Failed(-32603, `"id":2,`, "reference")
	p.call("3", "echo", `{"text":"cut \ud83d"}`).Next().Succeeded(`"id":3,`, "cut \uFFFD")
	p.WaitLog("the audit log's fault")
}

func TestStdioRequestWithoutRoomIsRefusedUnderItsID(t *testing.T) {
	p := startProgram(t, probeProgram(t))
	padding := `"padding":"` + strings.Repeat("x", 2<<20) + `",`
	p.send("1", "tools/call", padding+`"name":"hold"`).Next().Has("notifications/progress")
	p.send("2", "tools/call", padding+`"name":"numbers"`).Next().Failed(503, `"id":2,`, "max_bytes_in_flight")
	p.call("3", "release", "{}")
	p.read(2).Has(`"id":1,"result"`, `"id":3,"result"`)
	p.send("4", "tools/call", padding+`"name":"numbers"`).Next().Succeeded(`"id":4,`)
	p.send("5", "tools/call", padding+padding+`"name":"numbers"`).Next().Failed(-32600, `"id":5,`, "max_message_bytes")
}

func TestSSECallKeepsItsRoomAfterItsPOSTIsAnswered(t *testing.T) {
	t.Parallel()
	s := newSingle(t, frontend.Config{})
	c := s.sse(newest, "{}")
	c.send("tools/call", hold+`,"padding":"`+strings.Repeat("x", 1<<20)+`"`).Next().Has("notifications/progress")
	c.holder.WaitBytes(1<<20, 2<<20)
	s.next().Call("release", "{}").Succeeded()
	c.stream.Answer().Succeeded("released")
	c.holder.WaitBytes(0, 0)
}

func TestSmallSSEAnswerFromAnotherReplicaNeedsRoomWhereItsStreamIs(t *testing.T) {
	t.Parallel()
	const size = 30_000
	c := newFleet(t, frontend.Config{}).sse(newest, "{}")
	echo := `"name":"echo","arguments":{"text":"` + strings.Repeat("x", size) + `"}`
	c.askThrough(c.other(), "tools/call", echo).Answer().Succeeded()
	c.holder.WaitBytes(0, 0)

	crowd := c.holder.Budget().Hold()
	defer crowd.Release()
	for crowd.Try(budget.Result, size) {
		continue
	}
	// Ending the stream tells the client that it waits in vain.
	c.askThrough(c.other(), "tools/call", echo).Answer().IsEnd()
}
