package backends_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.uber.org/goleak"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func pollUntil(t *testing.T, what string, holds func() bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if !holds() {
			return errors.New("it never happened that " + what)
		}
		return nil
	})
}

func awaitTools(t *testing.T, session *fronttest.Session, want string) {
	t.Helper()
	pollUntil(t, "the tools were ["+want+"]", func() bool { return session.ToolNames() == want })
}

// expectJSON checks that an answer, or else its error, holds each of the parts.
func expectJSON(t *testing.T, parts ...string) func(any, error) {
	return func(answer any, err error) {
		t.Helper()
		got, _ := json.Marshal(answer)
		if err != nil {
			got = []byte("error: " + err.Error())
		}
		fronttest.Contains(t, string(got), parts...)
	}
}

func addWhoami(b *backends.Backend, name string, scopes ...string) {
	backends.AddTool(b, backends.Tool{Name: name, Scopes: scopes}, func(ctx context.Context, _ struct{}) (string, error) {
		return fmt.Sprint(backends.CallerOf(ctx), backends.Headers(ctx), string(backends.Meta(ctx))), nil
	})
}

func TestBackendOutlivesItsFrontendAndLeavesNothingBehind(t *testing.T) {
	before := goleak.IgnoreCurrent()
	t.Cleanup(func() { goleak.VerifyNone(t, before) })
	b := backends.New("test")
	addWhoami(b, "first")
	old := fronttest.Start(t, frontend.Config{})
	leave := old.Join(b)
	awaitTools(t, old.Connect(nil), "first")

	session := old.Replace(frontend.Config{}).Connect(nil)
	awaitTools(t, session, "first")
	addWhoami(b, "second")
	b.RemoveTool("first")
	awaitTools(t, session, "second")
	expectJSON(t, "127.0.0.1")(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "second"}))
	leave()
	awaitTools(t, session, "")
}

func TestListenerHearsAChangeMadeDuringTheDrain(t *testing.T) {
	started, finish, heard := make(chan struct{}), make(chan struct{}), make(chan string, 1000)
	declare := func() *backends.Backend {
		b := backends.New("test")
		b.AddPrefix(backends.Prefix{URI: "item://"}, nil)
		return b
	}
	leaving, staying := declare(), declare()
	backends.AddTool(leaving, backends.Tool{Name: "slow"}, func(ctx context.Context, _ struct{}) (string, error) {
		close(started)
		<-finish
		leaving.NotifyResource(ctx, "item://late")
		return "finished", nil
	})
	addWhoami(staying, "stays")
	front := fronttest.Start(t, frontend.Config{})
	leave := front.Join(leaving)
	front.Join(staying)
	session := front.Connect(&mcp.ClientOptions{
		ResourceUpdatedHandler: func(_ context.Context, update *mcp.ResourceUpdatedNotificationRequest) { heard <- update.Params.URI },
	})
	awaitTools(t, session, "slow stays")
	if err := session.Subscribe(t.Context(), &mcp.SubscribeParams{URI: "item://late"}); err != nil {
		t.Fatal(err)
	}
	// The SDK does not wait for the acknowledgement.
	pollUntil(t, "the listener was open", func() bool { staying.NotifyResource(t.Context(), "item://late"); return len(heard) > 0 })

	var running sync.WaitGroup
	running.Go(func() { expectJSON(t, "finished")(session.CallTool(t.Context(), &mcp.CallToolParams{Name: "slow"})) })
	<-started
	running.Go(leave)
	awaitTools(t, session, "stays")
	earlier := len(heard)
	close(finish)
	running.Wait()
	pollUntil(t, "the last change was heard", func() bool { return len(heard) > earlier })
}

func TestHandlerKnowsItsCallerAndScopesHideTools(t *testing.T) {
	b := backends.New("test")
	addWhoami(b, "whoami", "read")
	addWhoami(b, "hidden", "admin")
	session := fronttest.Start(t, frontend.Config{
		Embedded: []frontend.Backend{b},
		Auth:     frontend.Auth{Tokens: []frontend.Token{{Name: "ci", Token: "a-token-that-is-long-enough-for-it", Scopes: []string{"read"}}}},
		Backends: map[string]frontend.BackendSettings{"test": {ForwardHeaders: []string{"X-Tenant"}}},
	}).WithToken("a-token-that-is-long-enough-for-it").With("X-Tenant", "acme").With("X-Other", "no").Connect(nil)

	awaitTools(t, session, "whoami")
	expectJSON(t, "{ ci [read] 127.0.0.1 []} map[X-Tenant:[acme]]", `\"example.com/job\":7`)(
		session.CallTool(t.Context(), &mcp.CallToolParams{Name: "whoami", Meta: mcp.Meta{"example.com/job": 7}}))
}

func TestToolsReachAClientIntact(t *testing.T) {
	type record struct {
		ID int64 `json:"id" minimum:"1"`
	}
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "echo", ReadOnly: true, OpenWorld: new(false), Icons: []backends.Icon{{Source: "data:,x"}}},
		func(_ context.Context, in record) (record, error) { return in, nil })
	backends.AddTool(b, backends.Tool{Name: "media"}, func(context.Context, struct{}) (backends.Result, error) {
		note := backends.Text("note")
		note.Annotations = backends.Annotations{Audience: []backends.Role{backends.Assistant}, Priority: new(0.5), LastModified: time.Unix(0, 0)}
		return backends.Result{Structured: record{1}, Content: []backends.Content{
			note, backends.Image([]byte{1}, "image/png"), backends.Audio([]byte{2}, "audio/wav"),
			backends.Link(backends.Resource{URI: "a://link", Size: 7}), backends.Embedded(backends.Contents{URI: "a://blob", Blob: []byte{3}}),
		}}, nil
	})
	backends.AddTool(b, backends.Tool{Name: "slow", Timeout: 50 * time.Millisecond}, func(ctx context.Context, _ struct{}) (string, error) {
		<-ctx.Done()
		return "", ctx.Err()
	})
	session := fronttest.Start(t, frontend.Config{Embedded: []frontend.Backend{b}, Limits: frontend.Limits{CallTimeout: time.Hour}}).Connect(nil)

	expectJSON(t, `"readOnlyHint":true`, `"openWorldHint":false`, `"src":"data:,x"`, `"outputSchema"`)(session.ListTools(t.Context(), nil))
	expectJSON(t, `{\"id\":9223372036854775807}`)(session.Try(nil, "echo", `{"id":9223372036854775807}`))
	expectJSON(t, `"isError":true`, "id: ", "out of range")(session.Try(nil, "echo", `{"id":9223372036854775808}`))
	expectJSON(t, `"isError":true`, "'di'")(session.Try(nil, "echo", `{"id":1,"di":2}`))
	expectJSON(t, `"isError":true`)(session.Try(nil, "slow", `{}`))
	expectJSON(t, `"audience":["assistant"]`, `"priority":0.5`, "1970-01-01T00:00:00Z", `"AQ=="`, `"Ag=="`, `"resource_link"`, `"size":7`,
		`"blob":"Aw=="`, `"structuredContent":{"id":1}`)(session.Try(nil, "media", `{}`))
}

func TestResourcesAndPromptsReachAClientIntact(t *testing.T) {
	reader := func(name string) backends.Reader {
		return func(_ context.Context, read backends.Read) ([]backends.Contents, error) {
			if read.Variables["id"] == "gone" {
				return nil, backends.ErrNotFound
			}
			return []backends.Contents{{Text: name + " " + read.Variables["id"]}}, nil
		}
	}
	b := backends.New("test")
	b.AddResource(backends.Resource{URI: "doc://a/1", MIMEType: "text/csv", Cache: backends.Cache{TTL: time.Minute, Shared: true}}, reader("exact"))
	b.AddTemplate(backends.Template{URITemplate: "doc://{kind}/{id}"}, reader("short"))
	b.AddTemplate(backends.Template{URITemplate: "doc://a/{id}", Complete: func(_ context.Context, typed backends.Completion) ([]string, error) {
		return strings.Fields(strings.Repeat(typed.Argument+typed.Value+" ", 150)), nil
	}}, reader("long"))
	b.AddPrefix(backends.Prefix{URI: "doc://a/x"}, reader("prefix"))
	b.AddPrompt(backends.Prompt{Name: "greet", Arguments: []backends.Argument{{Name: "who"}}}, func(_ context.Context, arguments map[string]string) ([]backends.Message, error) {
		if arguments["who"] == "" {
			return nil, backends.ToolError("greet whom?")
		}
		return []backends.Message{{Role: backends.Assistant, Content: backends.Text("Hi " + arguments["who"])}}, nil
	})
	session := fronttest.Start(t, frontend.Config{Embedded: []frontend.Backend{b}}).Connect(nil)

	for uri, want := range map[string][]string{
		"doc://a/1":       {"exact", `"text/csv"`, `"ttlMs":60000`, `"public"`},
		"doc://a/x%20%2F": {"long x /", `"private"`},
		"doc://b/2":       {"short 2", `"uri":"doc://b/2"`},
		"doc://a/x/y/z":   {"prefix"},
		"doc://a/gone":    {"error: ", "not found"},
	} {
		expectJSON(t, want...)(session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}))
	}
	expectJSON(t, `"id7"`, `"total":150`, `"hasMore":true`)(session.Complete(t.Context(), &mcp.CompleteParams{
		Ref: &mcp.CompleteReference{Type: "ref/resource", URI: "doc://a/{id}"}, Argument: mcp.CompleteParamsArgument{Name: "id", Value: "7"},
	}))
	expectJSON(t, `"role":"assistant"`, "Hi you")(session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"who": "you"}}))
	expectJSON(t, "error: ", "greet whom?")(session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "greet"}))
}

func TestBackendsTimeoutReplacesTheFrontends(t *testing.T) {
	b := backends.New("test")
	b.SetTimeout(time.Hour)
	backends.AddTool(b, backends.Tool{Name: "left"}, func(ctx context.Context, _ struct{}) (string, error) {
		deadline, _ := ctx.Deadline()
		return time.Until(deadline).Round(time.Hour).String(), nil
	})
	fronttest.Start(t, frontend.Config{Embedded: []frontend.Backend{b}}).Call("left", `{}`).Succeeded("1h0m0s")
}
