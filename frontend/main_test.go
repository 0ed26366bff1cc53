package frontend_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/dlclark/regexp2"
	"go.uber.org/goleak"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(stoppingClock{m}) }

// stoppingClock ends the goroutine of regexp2's clock after the tests. That goes on for
// over a second after a match, and would count as a leak if the last test had made one.
type stoppingClock struct{ *testing.M }

func (m stoppingClock) Run() int {
	defer regexp2.StopTimeoutClock()
	return m.M.Run()
}

// probe is a backend whose tools show what reaches them.
type probe struct {
	*backends.Backend
	// entered and left receive when "hold" starts and stops. Closing release lets it succeed.
	entered, left, release chan struct{}
}

type none struct{}

func newProbe() *probe {
	p := &probe{backends.New("probe"), make(chan struct{}, 64), make(chan struct{}, 64), make(chan struct{})}
	echo := func(_ context.Context, in json.RawMessage) (backends.Result, error) {
		return backends.Result{Structured: in}, nil
	}
	backends.AddTool(p.Backend, backends.Tool{Name: "echo", InputSchema: `{"type":"object"}`}, echo)
	backends.AddTool(p.Backend, backends.Tool{Name: "ship", InputSchema: `{"type":"object","additionalProperties":false,"properties":{
		"box":{"type":"object","properties":{"kg":{"type":"number","maximum":30}},"required":["kg"]},
		"n":{"type":"integer"},"note":{"type":"string"},"zone":{"type":"string","enum":["eu","us"],"x-mcp-header":"Zone"}}}`}, echo)
	backends.AddTool(p.Backend, backends.Tool{Name: "repeat"}, func(_ context.Context, in struct {
		Text  string `json:"text"`
		Times int    `json:"times"`
	},
	) (string, error) {
		return strings.Repeat(in.Text, in.Times), nil
	})
	backends.AddTool(p.Backend, backends.Tool{Name: "report"}, func(ctx context.Context, _ none) (string, error) {
		for _, done := range []float64{1, 1, 2} {
			backends.Progress(ctx, done, 2, "")
		}
		backends.Log(ctx, slog.LevelDebug, "detail")
		backends.Log(ctx, slog.LevelError, "trouble")
		return "reported", nil
	})
	backends.AddTool(p.Backend, backends.Tool{Name: "refuse"}, func(context.Context, none) (struct{ N int }, error) {
		return struct{ N int }{}, backends.ToolError("no such thing")
	})
	backends.AddTool(p.Backend, backends.Tool{Name: "confirm", InputSchema: `{"type":"object"}`}, func(ctx context.Context, _ json.RawMessage) (string, error) {
		return "confirmed", backends.Confirm(ctx, "Sure?")
	})
	backends.AddTool(p.Backend, backends.Tool{Name: "hold"}, p.hold)
	p.AddTemplate(backends.Template{URITemplate: "note://{id}"}, readAs("note"))
	return p
}

func (p *probe) hold(ctx context.Context, _ none) (string, error) {
	p.entered <- struct{}{}
	defer func() { p.left <- struct{}{} }()
	select {
	case <-p.release:
		return "released", nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func readAs(text string) backends.Reader {
	return func(context.Context, backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: text}}, nil
	}
}

// offering returns a backend with tools that answer with its name.
func offering(name string, tools ...string) *backends.Backend {
	b := backends.New(name)
	for _, tool := range tools {
		addTool(b, tool, name)
	}
	return b
}

func addTool(b *backends.Backend, name, answer string) {
	backends.AddTool(b, backends.Tool{Name: name}, func(context.Context, none) (string, error) { return answer, nil })
}

func start(t *testing.T, config frontend.Config) (*fronttest.Replica, *probe) {
	t.Helper()
	t.Parallel()
	p := newProbe()
	return fronttest.Start(t, config, p.Backend), p
}

// holdLater calls "hold", and returns once it runs.
func holdLater(ctx context.Context, t *testing.T, c fronttest.Client, p *probe) <-chan *fronttest.Response {
	t.Helper()
	responses := make(chan *fronttest.Response, 1)
	c, body := c.Modern("tools/call", `"name":"hold"`)
	go func() {
		response, _ := c.Try(ctx, "POST", body)
		responses <- response
	}()
	fronttest.Receive(t, p.entered)
	return responses
}
