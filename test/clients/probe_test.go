// Package clients tests the frontend with other people's clients, over stdio,
// and in the revisions that open with initialize.
package clients

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
)

// programVariable makes the test binary a Go program that serves the probe on stdio.
const programVariable = "CLIENTS_TEST_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) == "" {
		// The tests mostly wait.
		_ = flag.Set("test.parallel", "6")
		os.Exit(m.Run())
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	front, err := frontend.New(frontend.Config{
		Embedded: []frontend.Backend{newProbe().backend()},
		Audit:    slog.New(faultyAudit{}),
		Limits:   frontend.Limits{MaxMessageBytes: 4 << 20, MaxBytesInFlight: 8 << 20, Drain: 5 * time.Second},
	})
	if err == nil {
		err = front.ServeStdio(ctx)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// probe is the state of a backend that a test steers through its tools. All its instances share it.
type probe struct{ released, outcomes chan string }

func newProbe() *probe { return &probe{make(chan string), make(chan string, 16)} }

type text struct {
	Text string `json:"text"`
}

// simple declares a tool that takes no arguments.
func simple[Out any](b *backends.Backend, name string, handler func(context.Context) (Out, error)) {
	backends.AddTool(b, backends.Tool{Name: name}, func(ctx context.Context, _ struct{}) (Out, error) { return handler(ctx) })
}

func (p *probe) backend() *backends.Backend {
	b := backends.New("probe")
	echo := func(_ context.Context, in text) (string, error) { return in.Text, nil }
	backends.AddTool(b, backends.Tool{Name: "echo"}, echo)
	backends.AddTool(b, backends.Tool{Name: "guarded", Scopes: []string{"admin"}}, echo)
	backends.AddTool(b, backends.Tool{Name: "touch"}, func(ctx context.Context, in text) (string, error) {
		b.NotifyResource(ctx, in.Text)
		return "touched", nil
	})
	b.AddTemplate(backends.Template{URITemplate: "note://{name}", Name: "note"}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return nil, backends.ErrNotFound
	})
	simple(b, "grow", func(context.Context) (string, error) {
		backends.AddTool(b, backends.Tool{Name: "grown"}, echo)
		return "grown", nil
	})
	simple(b, "log", func(ctx context.Context) (string, error) {
		for _, level := range []slog.Level{slog.LevelDebug, slog.LevelInfo, slog.LevelError} {
			backends.Log(ctx, level, level.String())
		}
		return "logged", nil
	})
	simple(b, "print", func(context.Context) (string, error) {
		fmt.Println("stray from Go")
		_, _ = syscall.Write(1, []byte("stray from the descriptor\n"))
		child := exec.Command("sh", "-c", "echo stray from a child; for n in 3 4 5 6 7 8 9; do (echo leaked >&$n) 2>/dev/null; done; true")
		child.Stdout = os.Stdout
		return "printed", child.Run()
	})
	p.addHolding(b)
	addQuestions(b)
	addNewerContent(b)
	return b
}

// addHolding declares hold, which runs until release or its cancellation, and outcome, which says which it was.
func (p *probe) addHolding(b *backends.Backend) {
	simple(b, "hold", func(ctx context.Context) (string, error) {
		backends.Progress(ctx, 1, 2, "holding")
		outcome := "cancelled"
		select {
		case outcome = <-p.released:
		case <-ctx.Done():
		}
		p.outcomes <- outcome
		return outcome, ctx.Err()
	})
	simple(b, "release", func(ctx context.Context) (string, error) {
		select {
		case p.released <- "released":
		case <-ctx.Done():
		}
		return "done", ctx.Err()
	})
	simple(b, "outcome", func(ctx context.Context) (outcome string, _ error) {
		select {
		case outcome = <-p.outcomes:
		case <-ctx.Done():
		}
		return outcome, ctx.Err()
	})
}

func addQuestions(b *backends.Backend) {
	simple(b, "confirm", func(ctx context.Context) (string, error) { return "confirmed", backends.Confirm(ctx, "Sure?") })
	simple(b, "interview", func(ctx context.Context) (string, error) {
		said, err := backends.Sample(ctx, backends.Sampling{Prompt: "Say something"})
		if err != nil {
			return "", err
		}
		roots, err := backends.Roots(ctx)
		return fmt.Sprint(said, roots), err
	})
	simple(b, "visit", func(ctx context.Context) (string, error) {
		if answers, _ := backends.Answers(ctx); answers["page"] != nil {
			return "visited", nil
		}
		page := backends.Request{Method: "elicitation/create", Params: json.RawMessage(`{"mode":"url","message":"Log in","url":"https://example.com"}`)}
		return "", backends.Ask(map[string]backends.Request{"page": page}, nil)
	})
	simple(b, "nag", func(context.Context) (string, error) { return "", backends.Ask(nil, []byte("again")) })
}

// addNewerContent declares what older revisions have no words for.
func addNewerContent(b *backends.Backend) {
	simple(b, "numbers", func(context.Context) ([]int, error) { return []int{1, 2}, nil })
	nested := `{"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "array",
		"items": {"anyOf": [{"$ref": "#/$defs/leaf"}, {"$ref" : "#"}]}, "$defs": {"leaf": {"type": "integer"}}}`
	backends.AddTool(b, backends.Tool{Name: "nested", OutputSchema: nested}, func(context.Context, struct{}) (backends.Result, error) {
		return backends.Result{Structured: json.RawMessage(`[1,[2]]`)}, nil
	})
	audio, link := backends.Audio([]byte("wav"), "audio/wav"), backends.Link(backends.Resource{URI: "note://a", Name: "first"})
	simple(b, "media", func(context.Context) (backends.Result, error) {
		return backends.Result{Content: []backends.Content{audio, link}, Structured: text{"copy"}}, nil
	})
	b.AddPrompt(backends.Prompt{Name: "media"}, func(context.Context, map[string]string) ([]backends.Message, error) {
		return []backends.Message{{Content: audio}, {Content: link}}, nil
	})
}
