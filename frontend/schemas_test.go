package frontend_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// serveSchema starts a frontend with the tool "check", which takes the given schema and answers "ran".
func serveSchema(t *testing.T, input string) *fronttest.Replica {
	t.Helper()
	t.Parallel()
	b := backends.New("schemas")
	backends.AddTool(b, backends.Tool{Name: "check", InputSchema: input},
		func(context.Context, json.RawMessage) (string, error) { return "ran", nil })
	return fronttest.Start(t, frontend.Config{}, b)
}

// objectWith returns the schema of arguments whose property "v" has the given schema.
func objectWith(property string) string {
	return `{"type":"object","properties":{"v":` + property + `}}`
}

func TestRecursiveUnionNamesTheFieldOfTheSelectedBranch(t *testing.T) {
	const self = `{"$ref":"#/properties/v"}`
	branch := func(op, name, schema string) string {
		return fmt.Sprintf(`{"type":"object","properties":{"op":{"const":%q},%q:%s},"required":["op",%[2]q]}`, op, name, schema)
	}
	r := serveSchema(t, objectWith(`{"oneOf":[`+branch("and", "arg", self)+`,`+branch("or", "arg", self)+`,`+
		branch("not", "arg", self)+`,`+branch("eq", "field", `{"type":"string"}`)+`]}`))
	nested := func(leaf string) string {
		return `{"v":` + strings.Repeat(`{"arg":`, 120) + leaf + strings.Repeat(`,"op":"not"}`, 120) + `}`
	}
	r.Call("check", nested(`{"op":"eq","field":"a"}`)).Succeeded("ran")
	r.Call("check", nested(`{"op":"eq"}`)).ToolError("arg.arg: missing property 'field'").Lacks("must be", "'arg'")
}

func TestDepthLimitHoldsAfterUnquoting(t *testing.T) {
	r := serveSchema(t, objectWith(`{"type":"array"}`))
	quoted := func(depth int) string {
		return `{"v":"` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + `"}`
	}
	// The request, its params and the arguments are three of the 128 levels.
	r.Call("check", quoted(125)).Succeeded("ran")
	r.Call("check", quoted(126)).ToolError("max_json_depth")
	r.Call("check", quoted(5000)).ToolError("max_json_depth")
}

func TestLongListIsRefusedWithTwentyProblems(t *testing.T) {
	r := serveSchema(t, objectWith(`{"type":"array","minItems":1,"maxItems":200000,"items":{"type":"string"}}`))
	r.Call("check", `{"v":[`+strings.Repeat(`1,`, 200_000)+`1]}`).
		ToolError("v: maxItems: got 200001, want 200000", "v.18: got number, want string", "and more").Lacks("v.19")
	r.Call("check", `{"v":[`+strings.Repeat(`"a",`, 100_000)+`"a"]}`).Succeeded("ran")
}

func TestPatternWithALookaheadGetsARealAnswer(t *testing.T) {
	r := serveSchema(t, objectWith(`{"items":{"pattern":"^(?!-)([a-z0-9]+-?)+$"}}`))
	name := strings.Repeat("a", 54)
	list := func(item string) string { return `{"v":[` + strings.Repeat(item+",", 99) + item + `]}` }
	r.Call("check", list(`"`+name+`!"`)).ToolError("v.0: '" + name + "!' does not match pattern")
	r.Call("check", list(`"`+name+`"`)).Succeeded("ran")
}

func TestUnfinishedCheckIsNoMismatchAndLetsNothingThrough(t *testing.T) {
	r := serveSchema(t, objectWith(`{"not":{"pattern":"^(a+)+\\1$"}}`))
	r.Call("check", `{"v":"`+strings.Repeat("a", 60)+`!"}`).ToolError("could not be checked").Lacks("does not match")
}

func TestPatternsAndFormatsAreReadAsClientsReadThem(t *testing.T) {
	r := serveSchema(t, `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{
		"name":{"pattern":"^\\S+\\s\\S+$"},"han":{"pattern":"^\\p{Script=Han}+$"},
		"at":{"format":"time"},"icon":{"type":"string","pattern":"^\\p{Emoji}$"}}}`)
	r.Call("check", `{"name":"山田\u3000太郎","han":"山田","at":"09:30:00","icon":"x"}`).Succeeded("ran")
	r.Call("check", `{"name":"山田","han":"yamada","icon":1}`).ToolError("name: ", "han: ", "icon: got number")

	response, err := http.Get("http://" + r.Admin + "/status.json")
	fronttest.Check(t, err)
	defer response.Body.Close()
	if status, _ := io.ReadAll(response.Body); !strings.Contains(string(status), "{Emoji}$` cannot be compiled") {
		t.Errorf("the status has no warning: %s", status)
	}
}

func TestLoneSurrogateInARouteAnswerKeepsTheStructuredResult(t *testing.T) {
	t.Parallel()
	b := backends.New("schemas")
	api := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"note":"cut \ud83d"}`) })
	backends.AddRoute[struct{}](b, backends.Tool{Name: "get"}, backends.Route{Handler: api, Method: "GET", Pattern: "/"})
	r := fronttest.Start(t, frontend.Config{}, b)
	r.Call("get", `{}`).Succeeded(`"structuredContent":{"note":"cut \ufffd"}`)
}

func TestLoneSurrogateInAQuotedArgumentIsMended(t *testing.T) {
	t.Parallel()
	type noted struct {
		Note string `json:"note"`
	}
	b := backends.New("schemas")
	backends.AddTool(b, backends.Tool{Name: "echo"},
		func(_ context.Context, in struct{ V noted }) (noted, error) { return in.V, nil })
	r := fronttest.Start(t, frontend.Config{}, b)
	r.Call("echo", `{"V":"{\"note\":\"cut \\ud83d\"}"}`).Succeeded(`"structuredContent":{"note":"cut ` + "\uFFFD")
}

func TestBackendLogsAResultThatBreaksItsOutputSchema(t *testing.T) {
	t.Parallel()
	results := map[string]backends.Result{
		"a_fits":      {Structured: map[string]int{"n": 1}},
		"b_text_fits": {Content: []backends.Content{backends.Text(`{"n":1}`)}},
		"c_error":     {Content: []backends.Content{backends.Text("secret")}, IsError: true},
		"d_breaks":    {Structured: map[string]string{"n": "secret", "secret": ""}},
		"e_text":      {Content: []backends.Content{backends.Text("secret")}},
		"f_json_text": {Content: []backends.Content{backends.Text(`{}`)}},
	}
	const output = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"],"additionalProperties":false}`
	b := backends.New("schemas")
	for name, result := range results {
		backends.AddTool(b, backends.Tool{Name: name, OutputSchema: output},
			func(context.Context, struct{}) (backends.Result, error) { return result, nil })
	}
	r := fronttest.Start(t, frontend.Config{})
	r.Join(b)
	r.WaitTools("a_fits", "b_text_fits", "c_error", "d_breaks", "e_text", "f_json_text")
	for name := range results {
		r.Call(name, `{}`).Has(`"result"`)
		r.Call(name, `{}`).Has(`"result"`)
	}
	for _, problem := range []string{"n: got string, want integer", "it has no structured content", "missing property 'n'"} {
		r.Log.Wait(problem)
	}
	if log := r.Log.String(); strings.Count(log, "a result does not fit") != 3 || strings.Contains(log, "secret") {
		t.Errorf("want one line for each of three tools, and no data:\n%s", log)
	}
}
