package backends_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/backendstest"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

type ending struct {
	With string `json:"with"`
}

// endings has a handler of each kind, and a tool that ends as it is told to.
func endings() *backends.Backend {
	b := backends.New("test")
	end := func(ctx context.Context, in ending) (backends.Result, error) {
		switch in.With {
		case "panic":
			panic("broken")
		case "question":
			return backends.Result{}, backends.Confirm(ctx, "Sure?")
		default:
			errs := map[string]error{"tool error": backends.ToolError("no"), "error": io.EOF, "timeout": context.DeadlineExceeded}
			return backends.Result{IsError: in.With == "isError", Content: []backends.Content{backends.Text(in.With)}}, errs[in.With]
		}
	}
	backends.AddTool(b, backends.Tool{Name: "end"}, end)
	backends.AddTool(b, backends.Tool{Name: "task", Task: backends.MayBeTask}, end)
	b.AddPrefix(backends.Prefix{URI: "a://", List: func(context.Context, backends.Page) ([]backends.Resource, string, error) {
		return []backends.Resource{{URI: "a://1"}}, "", nil
	}}, func(context.Context, backends.Read) ([]backends.Contents, error) { return nil, backends.ErrNotFound })
	b.AddPrompt(backends.Prompt{Name: "p", Complete: func(context.Context, backends.Completion) ([]string, error) { return []string{"value"}, nil }},
		func(context.Context, map[string]string) ([]backends.Message, error) { return nil, nil })
	return b
}

func TestMiddlewareSeesEachHandlersNameCallerAndOutcome(t *testing.T) {
	b := endings()
	var seen []string
	b.Use(func(ctx context.Context, call backends.Call, next func(context.Context) error) error {
		err := next(ctx)
		seen = append(seen, fmt.Sprintf("%s %s %s%s %s", call.Caller.Subject, call.Method, call.Name, call.Arguments, backends.OutcomeOf(ctx, err)))
		return nil
	})
	client := backendstest.New(t, b)
	client.Caller.Subject = "ann"
	for _, with := range []string{"tool error", "isError", "error", "timeout", "panic"} {
		if reply := client.Call("end", ending{with}); reply.Err == nil || reply.IsError != (with == "tool error" || with == "isError") {
			t.Errorf("%s became %+v", with, reply)
		}
	}
	client.Call("task", ending{"question"}, backendstest.Yes)
	client.Read("a://1")
	client.Prompt("p", nil)
	_, err := client.List("a://", 1)
	fronttest.Check(t, err)
	if want := []string{
		`ann tools/call end{"with":"tool error"} refused`, `ann tools/call end{"with":"isError"} refused`,
		`ann tools/call end{"with":"error"} failed`, `ann tools/call end{"with":"timeout"} failed`, `ann tools/call end{"with":"panic"} failed`,
		`ann tools/call task{"with":"question"} asked`, `ann tools/call task{"with":"question"} succeeded`,
		"ann resources/read a://1 refused", "ann prompts/get p succeeded", "ann resources/list a:// succeeded",
	}; !slices.Equal(seen, want) {
		t.Errorf("it saw\n%q, want\n%q", seen, want)
	}
}

func TestMiddlewareKeepsACallerFromEveryHandler(t *testing.T) {
	b := endings()
	b.Use(func(context.Context, backends.Call, func(context.Context) error) error {
		return backends.ToolError("no tenant")
	})
	front := fronttest.Start(t, frontend.Config{}, b)
	front.Call("end", `{"with":"x"}`).ToolError("no tenant")
	front.Call("task", `{"with":"x"}`).ToolError("no tenant")
	front.Send("resources/read", `"uri":"a://1"`).Answer().Failed(-32602, "no tenant")
	front.Send("prompts/get", `"name":"p"`).Answer().Failed(-32602, "no tenant")
	front.Send("resources/list", "").Answer().Has(`"resources":[]`).Lacks("passedOver")
	front.Send("completion/complete", `"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a","value":""}`).Answer().Has(`"values":[]`)

	client := backendstest.New(t, b)
	if reply := client.Call("task", ending{}); !reply.IsError || reply.Task {
		t.Errorf("a refused call gave %+v, and must not become a task", reply)
	}
	client.Checkpoint = []byte("1")
	if reply := client.Call("task", ending{}); !reply.IsError || !reply.Task {
		t.Errorf("a refused later run gave %+v, and must end its task", reply)
	}
}

func TestMiddlewareNestsInOrderAndMayReplaceOrRepeat(t *testing.T) {
	type key struct{}
	b := endings()
	b.Use(func(ctx context.Context, _ backends.Call, next func(context.Context) error) error {
		if err := next(context.WithValue(ctx, key{}, "outer")); errors.Is(err, io.EOF) {
			return backends.ToolError("try later")
		}
		return next(context.WithValue(ctx, key{}, "outer"))
	})
	fronttest.Check(t, b.Update(func(draft *backends.Backend) {
		draft.Use(func(ctx context.Context, call backends.Call, next func(context.Context) error) error {
			if ctx.Value(key{}) != "outer" || call.Name == "p" {
				return nil
			}
			return next(ctx)
		})
	}))
	client := backendstest.New(t, b)
	if reply := client.Call("end", ending{"error"}); reply.Text != "try later" {
		t.Errorf("the replaced error is %+v", reply)
	}
	if reply := client.Call("end", ending{"question"}, backendstest.Yes); reply.Err != nil {
		t.Errorf("a handler that ran twice in each round gave %+v", reply)
	}
	if reply := client.Prompt("p", nil); reply.Err == nil {
		t.Error("middleware that called nothing gave a success")
	}
}

func TestMiddlewareAndHandlerMayBothAsk(t *testing.T) {
	b := endings()
	b.Use(func(ctx context.Context, _ backends.Call, next func(context.Context) error) error {
		if err := backends.Confirm(ctx, "Dangerous. Go on?"); err != nil {
			return err
		}
		return next(ctx)
	})
	if reply := backendstest.New(t, b).Call("end", ending{"question"}, backendstest.Yes, backendstest.Yes); reply.Err != nil || reply.Questions[1].Message != "Sure?" {
		t.Errorf("got %+v", reply)
	}
}
