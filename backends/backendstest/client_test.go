package backendstest_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/backendstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type count struct {
	N int `json:"n" maximum:"9"`
}

func wantError(t *testing.T, reply backendstest.Reply, isError bool, part string) {
	t.Helper()
	if reply.Err == nil || reply.IsError != isError || !strings.Contains(reply.Err.Error(), part) {
		t.Errorf("got %+v, want an error with %q", reply, part)
	}
}

func TestCallIsCheckedAsByAFrontend(t *testing.T) {
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "echo", Scopes: []string{"echo"}}, func(_ context.Context, in count) (count, error) { return in, nil })
	b.AddTemplate(backends.Template{URITemplate: "a://{id}", Scopes: []string{"read"}}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return nil, backends.ErrNotFound
	})
	b.AddPrompt(backends.Prompt{Name: "greet", Arguments: []backends.Argument{{Name: "who", Required: true}}},
		func(ctx context.Context, arguments map[string]string) ([]backends.Message, error) {
			text := fmt.Sprint(arguments["who"], backends.CallerOf(ctx).Subject, backends.Headers(ctx).Get("X-Tenant"))
			return []backends.Message{{Role: backends.Assistant, Content: backends.Text(text)}}, nil
		})
	client := backendstest.New(t, b)

	var got count
	if err := client.Call("echo", `{"n":"3"}`).Decode(&got); err != nil || got.N != 3 {
		t.Errorf("a number in quotes gave %v, %v", got, err)
	}
	wantError(t, client.Call("echo", count{10}), true, "n: ")
	wantError(t, client.Call("echo", `{"n":1,"m":2}`), true, "'m'")
	wantError(t, client.Call("other", nil), false, `no tool "other"`)
	wantError(t, client.Prompt("greet", nil), false, `"who"`)
	if err := client.Read("a://1").Err; !errors.Is(err, backends.ErrNotFound) {
		t.Errorf("a missing resource gave %v", err)
	}

	client.Caller, client.Headers = backends.Caller{Subject: "b"}, http.Header{"X-Tenant": {"c"}}
	wantError(t, client.Call("echo", count{1}), false, `the scope "echo"`)
	wantError(t, client.Read("a://1"), false, `the scope "read"`)
	if reply := client.Prompt("greet", map[string]string{"who": "a"}); reply.Text != "abc" || reply.Content[0].Role != backends.Assistant {
		t.Errorf("the prompt is %+v", reply)
	}
}

func TestReplyShowsAllThatAHandlerDid(t *testing.T) {
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "work", Task: backends.MayBeTask}, func(ctx context.Context, _ struct{}) (backends.Result, error) {
		form, err := backends.Elicit[count](ctx, "How many?")
		if err != nil {
			return backends.Result{}, err
		}
		said, err := backends.Sample(ctx, backends.Sampling{Prompt: "Well?"})
		if err != nil {
			return backends.Result{}, err
		}
		for step := range form.N {
			backends.Progress(ctx, float64(step+1), 0, "")
		}
		backends.Log(ctx, slog.LevelDebug, "done")
		return backends.Result{Content: []backends.Content{backends.Text(said), backends.Image([]byte{1}, "image/png")}}, backends.SaveCheckpoint(ctx, []byte("c"))
	})
	client := backendstest.New(t, b)
	want := backendstest.Reply{
		Text: `"So"`, Content: []backendstest.Block{{Type: "text", Text: `"So"`}, {Type: "image", MIMEType: "image/png", Data: []byte{1}}},
		Progress: []backendstest.Progress{{Done: 1}, {Done: 2}, {Done: 3}}, Logs: []string{`"done"`}, Task: true, Checkpoints: [][]byte{[]byte("c")},
	}
	var calls sync.WaitGroup
	for range 8 {
		calls.Go(func() {
			got := client.Call("work", nil, backendstest.Fill(`{"n":3}`), backendstest.Say(`"So"`))
			questions := got.Questions
			if got.Questions = nil; !reflect.DeepEqual(got, want) || len(questions) != 2 || questions[0].Message != "How many?" {
				t.Errorf("got %+v after %+v", got, questions)
			}
		})
	}
	calls.Wait()
	wantError(t, client.Call("work", nil), false, `no answer was given for the question "How many?"`)
	client.Capabilities = "{}"
	wantError(t, client.Call("work", nil), false, "elicitation")
}

func TestHandlersOwnErrorIsShown(t *testing.T) {
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "fail"}, func(context.Context, struct{}) (string, error) { return "", fmt.Errorf("query: %w", io.EOF) })
	backends.AddTool(b, backends.Tool{Name: "panic"}, func(context.Context, struct{}) (string, error) { panic("at the disco") })
	backends.AddTool(b, backends.Tool{Name: "slow", Timeout: time.Millisecond}, func(ctx context.Context, _ struct{}) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	backends.AddTool(b, backends.Tool{Name: "unsendable"}, func(context.Context, struct{}) (backends.Result, error) {
		return backends.Result{Content: []backends.Content{backends.Image(nil, "\xff")}}, nil
	})
	client := backendstest.New(t, b)
	for tool, want := range map[string]error{"fail": io.EOF, "slow": context.DeadlineExceeded} {
		if reply := client.Call(tool, nil); !errors.Is(reply.Err, want) || reply.IsError {
			t.Errorf("%s gave %+v", tool, reply)
		}
	}
	wantError(t, client.Call("panic", nil), false, "at the disco")
	wantError(t, client.Call("unsendable", nil), false, "UTF-8")
}

// recorder keeps the failures that the package reports.
type recorder struct {
	testing.TB
	failures []string
}

func (r *recorder) Errorf(format string, args ...any) {
	r.failures = append(r.failures, fmt.Sprintf(format, args...))
}

func TestMistakesFailTheTest(t *testing.T) {
	b := backends.New("test")
	b.AddPrefix(backends.Prefix{URI: "mine://"}, nil)
	backends.AddTool(b, backends.Tool{Name: "count"}, func(ctx context.Context, _ struct{}) (count, error) {
		b.NotifyResource(ctx, "mine://1")
		b.NotifyResource(ctx, "theirs://1")
		return count{10}, nil
	})
	r := &recorder{TB: t}
	client := backendstest.New(r, b)
	client.Call("count", nil, backendstest.Yes)
	client.Changes()
	for i, want := range []string{"does not fit its output schema", "without asking", "theirs://1"} {
		if len(r.failures) != 3 || !strings.Contains(r.failures[i], want) {
			t.Fatalf("the failures are %q, want one with %q", r.failures, want)
		}
	}
}

func TestWhatAFrontendRefusesDoesNotPass(t *testing.T) {
	b := backends.New("test")
	add := func(tool backends.Tool, handle func(context.Context) error) {
		backends.AddTool(b, tool, func(ctx context.Context, _ struct{}) (string, error) { return "", handle(ctx) })
	}
	add(backends.Tool{Name: "late", Timeout: time.Millisecond}, func(ctx context.Context) error { <-ctx.Done(); return nil })
	add(backends.Tool{Name: "typo"}, func(context.Context) error {
		return backends.Ask(map[string]backends.Request{"a": {Method: "roots/lst"}}, nil)
	})
	add(backends.Tool{Name: "ask"}, func(ctx context.Context) error { return backends.Confirm(ctx, "Sure?") })
	add(backends.Tool{Name: "task", Task: backends.MustBeTask, Scopes: []string{"admin"}, App: backends.App{URI: "ui://page", HTML: "x"}},
		func(context.Context) error { return nil })
	read := func(context.Context, backends.Read) ([]backends.Contents, error) { return nil, nil }
	b.AddResource(backends.Resource{URI: "a://declared"}, read)
	b.AddTemplate(backends.Template{URITemplate: "a://scoped/{id}", Scopes: []string{"admin"}, Complete: func(_ context.Context, typed backends.Completion) ([]string, error) {
		return []string{typed.Value + "1"}, nil
	}}, read)
	b.AddPrefix(backends.Prefix{URI: "a://", List: func(context.Context, backends.Page) ([]backends.Resource, string, error) {
		return []backends.Resource{{URI: "a://declared"}, {URI: "a://scoped/1"}, {URI: "a://open", Name: "Open"}}, "", nil
	}}, read)

	client := backendstest.New(t, b)
	wantError(t, client.Call("late", nil), false, "deadline")
	wantError(t, client.Call("typo", nil, backendstest.Yes), false, "unknown method")
	if values, err := client.Complete("a://scoped/{id}", backends.Completion{Argument: "id", Value: "x"}); len(values) != 1 || values[0] != "x1" {
		t.Errorf("the suggestions are %q, %v", values, err)
	}
	client.Capabilities = `{"elicitation":{"url":{}}}`
	wantError(t, client.Call("ask", nil, backendstest.Yes), false, "elicitation.form")
	wantError(t, client.Call("task", nil), false, "tasks")
	client.Caller.Subject = "guest"
	wantError(t, client.Read("ui://page"), false, `"admin"`)
	if listed, err := client.List("a://", 5); len(listed) != 1 || listed[0].Name != "Open" {
		t.Errorf("the list is %v, %v", listed, err)
	}
}

func TestChangesAreToldOnce(t *testing.T) {
	b := backends.New("test")
	b.AddPrefix(backends.Prefix{URI: "row://"}, nil)
	client := backendstest.New(t, b)
	b.NotifyResource(t.Context(), "row://1")
	b.NotifyResourceList()
	for _, want := range []string{"[row://1] true", "[] false"} {
		if got := fmt.Sprint(client.Changes()); got != want {
			t.Errorf("the changes are %s, want %s", got, want)
		}
	}
}
