package security

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

type card struct {
	Number int `json:"number"`
}

// newCRM has tools that tell the card 4111 in every way that a call has.
func newCRM() *backends.Backend {
	crm := backends.New("crm")
	backends.AddTool(crm, backends.Tool{Name: "card"}, func(ctx context.Context, _ text) (card, error) {
		backends.Progress(ctx, 1, 2, "found 4111")
		backends.Log(ctx, slog.LevelError, "found 4111")
		return card{4111}, nil
	})
	backends.AddTool(crm, backends.Tool{Name: "complain"}, func(context.Context, text) (string, error) {
		return "", backends.ToolError("4111 has expired")
	})
	backends.AddTool(crm, backends.Tool{Name: "demand"}, func(ctx context.Context, _ text) (string, error) {
		return "", backends.Require(ctx, "sampling", "4111")
	})
	return crm
}

func guardedBy(judge func(context.Context, frontend.Inspection) (frontend.Verdict, error), checks ...string) frontend.Policy {
	return frontend.Policy{Guard: &frontend.Guard{Func: judge, Checks: checks}}
}

func giving(verdict frontend.Verdict) func(context.Context, frontend.Inspection) (frontend.Verdict, error) {
	return func(context.Context, frontend.Inspection) (frontend.Verdict, error) { return verdict, nil }
}

func TestNoTextGetsAroundTheGuardOfAResult(t *testing.T) {
	t.Parallel()
	d := startDesk(t, frontend.Config{}, newCRM())
	d.Meta = `"progressToken":1,"io.modelcontextprotocol/logLevel":"debug"`
	d.Send("tools/call", `"name":"card"`).Next().Has("found 4111")

	d.setPolicies(guardedBy(func(_ context.Context, seen frontend.Inspection) (frontend.Verdict, error) {
		if seen.Backend != "crm" || seen.Address != "127.0.0.1" || string(seen.Caller.Claims["team"]) != `"blue"` || string(seen.Arguments) != "{}" {
			t.Errorf("the guard saw %+v", seen)
		}
		return frontend.Verdict{Allow: true, Result: []byte(strings.ReplaceAll(string(seen.Result), "4111", "1000"))}, nil
	}, "result"))
	stream := d.Send("tools/call", `"name":"card"`)
	stream.Next().Has(`"progress":1,"total":2`).Lacks("4111")
	stream.Next().Succeeded(`"structuredContent":{"number":1000}`).Lacks("4111")
	d.Call("complain", "{}").ToolError("1000 has expired")
	d.Call("demand", "{}").Failed(-32021, "sampling").Lacks("4111")
}

func TestReplacedResultStaysOneThatClientsTake(t *testing.T) {
	t.Parallel()
	d := startDesk(t, frontend.Config{}, newCRM())
	replacedBy := func(result string) fronttest.Message {
		d.setPolicies(guardedBy(giving(frontend.Verdict{Allow: true, Result: []byte(result)}), "result"))
		return d.Call("card", "{}").Lacks("4111")
	}
	replacedBy(`{"content":[{"type":"text","text":"{\"number\":4111}"}],"structuredContent":{"number":0}}`).Succeeded(`"text":"{\"number\":0}"`)
	replacedBy(`{"content":[{"type":"text","text":" {\n \"n\\u0075mber\": 4111.0\n}"}],"structuredContent":{"number":0}}`).Succeeded()
	replacedBy(`{"structuredContent":{"number":"****"}}`).ToolError("****", "The call succeeded").Lacks("structuredContent")
	replacedBy(`{"content":[{"type":"text","text":"gone"}]}`).ToolError("gone", "The call succeeded")
	for _, broken := range []string{`{}`, `[]`, `{"content":`} {
		replacedBy(broken).ToolError("the call ran, but its result is withheld")
	}
}

func TestReplacedArgumentsPassTheSchemaAndTheRulesAgain(t *testing.T) {
	t.Parallel()
	d := startDesk(t, frontend.Config{})
	replacedBy := func(arguments string) fronttest.Message {
		d.setPolicies(guardedBy(giving(frontend.Verdict{Allow: true, Arguments: []byte(arguments)}), "call"),
			frontend.Policy{Set: map[string]string{"namespace": "caller.claims.team"}, Require: "arguments.limit <= 10"})
		return d.Call("pods", `{"limit":1}`)
	}
	replacedBy(`{"namespace":"red","limit":"10"}`).Succeeded("{'limit':10,'namespace':'blue'}")
	replacedBy(`{"limit":11}`).ToolError("does not allow it", "had changed the arguments")
	replacedBy(`{"limit":1,"more":1}`).ToolError("invalid arguments", "had changed the arguments")
	replacedBy(`{"limit":1,"limit":11}`).ToolError("duplicate")
	replacedBy(`[]`).ToolError("failed")
	d.wantRuns(1)
}

func TestGuardThatFailsLetsNothingThrough(t *testing.T) {
	t.Parallel()
	type question struct {
		Caller struct {
			Subject string `json:"subject"`
		} `json:"caller"`
		Arguments json.RawMessage `json:"arguments"`
	}
	type verdict struct {
		Allow bool `json:"allow"`
	}
	dlp := backends.New("dlp")
	// The desk has a tool of this name too.
	backends.AddTool(dlp, backends.Tool{Name: "look", Scopes: []string{"nobody-has-it"}}, func(ctx context.Context, in question) (verdict, error) {
		switch string(in.Arguments) {
		case `{"be":"slow"}`:
			<-ctx.Done()
		case `{"be":"broken"}`:
			return verdict{}, errors.New("broken")
		case `{"be":"unhappy"}`:
			return verdict{}, backends.ToolError("private words")
		case `{"be":"curious"}`:
			return verdict{}, backends.Confirm(ctx, "Well?")
		}
		return verdict{Allow: in.Caller.Subject == "user of blue"}, nil
	})
	guard := frontend.Guard{Backend: "dlp", Tool: "look", Checks: []string{"call"}}
	d := startDesk(t, frontend.Config{Policies: []frontend.Policy{{Guard: &guard}}})
	d.Call("free", "{}").ToolError("the call did not run", "failed")
	stop := d.Join(dlp)
	fronttest.Await(t, func() string { return d.Call("look", "{}").Text }, `"text":"{}"`)
	d.wantRuns(1)

	d.WithToken("red").Call("free", "{}").ToolError("does not allow it")
	for _, fault := range []string{"broken", "unhappy", "curious"} {
		d.Call("free", `{"be":"`+fault+`"}`).ToolError("the call did not run", "failed").Lacks("private words")
	}
	hasty := guard
	hasty.Timeout = 50 * time.Millisecond
	d.setPolicies(frontend.Policy{Guard: &hasty})
	d.Call("free", `{"be":"slow"}`).ToolError("did not answer within 50ms")
	d.wantRuns(0)

	// Its schema has no room for a result, which it therefore cannot vouch for.
	guard.Checks = nil
	d.setPolicies(frontend.Policy{Guard: &guard})
	d.Call("free", "{}").ToolError("its result is withheld")
	d.Log.Wait("its input schema does not take a guard's arguments")
	d.wantRuns(1)

	stop()
	d.Call("free", "{}").ToolError("the call did not run")
	d.setPolicies(guardedBy(func(context.Context, frontend.Inspection) (frontend.Verdict, error) { panic("oh") }))
	d.Call("free", "{}").Failed(-32603)
	d.setPolicies(guardedBy(func(context.Context, frontend.Inspection) (frontend.Verdict, error) {
		return frontend.Verdict{Allow: true}, errors.New("private words")
	}))
	d.Call("free", "{}").ToolError("failed").Lacks("private words")
	d.wantRuns(0)
}
