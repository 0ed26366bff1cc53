package backends_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/backendstest"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// echoing returns a frontend with a tool that returns its arguments.
func echoing[T any](t *testing.T, tool backends.Tool) *fronttest.Replica {
	t.Helper()
	b := backends.New("test")
	tool.Name = "echo"
	backends.AddTool(b, tool, func(_ context.Context, in T) (T, error) { return in, nil })
	front := fronttest.Start(t, frontend.Config{})
	front.Join(b)
	front.WaitTools("echo")
	return front
}

func TestTimesFollowTheirFormat(t *testing.T) {
	type visit struct {
		Day time.Time `json:"day" format:"date"`
	}
	type diary struct {
		Visits map[string][]*visit `json:"visits,omitzero"`
		Days   []time.Time         `json:"days,omitzero" format:"date"`
		Opens  *time.Time          `json:"opens,omitzero" format:"time"`
		At     time.Time           `json:"at,omitzero"`
		Wait   time.Duration       `json:"wait,omitzero"`
	}
	front := echoing[diary](t, backends.Tool{})
	const value = `{"visits":{"a":[{"day":"2026-01-31"},{"day":"2026-02-01"}]},"days":["2026-03-01","2026-03-02"],"opens":"09:30:00+01:00","at":"2026-01-31T09:30:00.5Z"}`
	front.Call("echo", value).Succeeded(`"structuredContent":` + value)
	front.Call("echo", `{"days":["2026-03-01T23:00:00-05:00"]}`).Succeeded(`{"days":["2026-03-01"]}`)
	front.Call("echo", `{"days":["1 March"]}`).ToolError(`days.0: expected a date, such as \"2026-01-31\"`).Lacks("2006")
	front.Call("echo", `{"at":"2026-03-01"}`).ToolError("at: expected a date and time with its offset").Lacks("2006")
	front.Call("echo", `{"wait":"soon"}`).ToolError("wait: expected a duration")
}

func TestDefaultsArePublishedAndApplied(t *testing.T) {
	type paging struct {
		Limit int `json:"limit" default:"20" exclusiveMinimum:"0" example:"50"`
	}
	type query struct {
		Sort  *string   `json:"sort" default:"new" enum:"new,old"`
		Exact bool      `json:"exact" default:"true"`
		Tags  []string  `json:"tags" default:"a, b"`
		ID    int64     `json:"id" default:"9007199254740993"`
		Since time.Time `json:"since" format:"date" default:"2026-01-01"`
		Page  paging    `json:"page,omitzero"`
		Pages []paging  `json:"pages,omitzero"`
	}
	front := echoing[query](t, backends.Tool{})
	front.Send("tools/list", "").Answer().Has(`"default":"new"`, `"default":["a","b"]`, `"default":9007199254740993`,
		`"limit":{"type":"integer","default":20,"examples":[50],"exclusiveMinimum":0}},"additionalProperties":false}`)
	const all = `{"sort":"new","exact":true,"tags":["a","b"],"id":9007199254740993,"since":"2026-01-01","page":{"limit":20}}`
	front.Call("echo", `{}`).Succeeded(all)
	front.Call("echo", `{"sort":null,"exact":null,"page":null}`).Succeeded(all)
	front.Call("echo", `{"exact":false,"tags":[],"id":0,"pages":[{},{"limit":1}]}`).
		Succeeded(`"exact":false,"tags":[],"id":0,`, `"pages":[{"limit":20},{"limit":1}]`)
	front.Call("echo", `{"page":{"limit":0}}`).ToolError("page.limit")
}

func TestDefaultsOfAWrittenSchemaAreLeftToItsHandler(t *testing.T) {
	tool := backends.Tool{InputSchema: `{"type":"object","properties":{"a":{"default":7}}}`}
	echoing[map[string]any](t, tool).Call("echo", `{}`).Succeeded(`"structuredContent":{}`)
}

func TestRouteBodyKeepsItsNullsAndAPatchItsGaps(t *testing.T) {
	type change struct {
		DryRun bool    `json:"dry_run" in:"query" default:"true"`
		Status *string `json:"status" default:"draft"`
	}
	b := backends.New("api")
	for _, method := range []string{"POST", "PATCH"} {
		backends.AddRoute[change](b, backends.Tool{Name: method}, backends.Route{Method: method, Pattern: "/", Handler: http.HandlerFunc(echoRequest)})
	}
	client := backendstest.New(t, b)
	for _, c := range []struct{ method, arguments, body string }{
		{"POST", `{}`, `{"status":"draft"}`}, {"POST", `{"status":null,"dry_run":null}`, `{"status":null}`}, {"PATCH", `{}`, `{}`},
	} {
		if got := client.Call(c.method, c.arguments).Text; got != `["dry_run=true",`+c.body+"]" {
			t.Errorf("%s %s was sent as %s", c.method, c.arguments, got)
		}
	}
}

func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	fmt.Fprintf(w, `[%q,%s]`, r.URL.RawQuery, body)
}

type document struct{ Schema string }

func (d document) JSONSchema() string { return d.Schema }

type otherLibrary struct{}

func (otherLibrary) JSONSchema() map[string]string { return nil }

func TestTagsWithNoEffectAreWarnedOf(t *testing.T) {
	type foreign struct {
		Kind  string       `json:"kind" jsonschema:"required,enum=x"`
		Note  string       `json:"note" jsonschema:"required, unless x=1"`
		Size  int          `json:"size" default:"big"`
		Small int8         `json:"small" default:"300"`
		Color string       `json:"color" enum:"red" example:"blue"`
		Price float64      `json:"price" minimum:"0" exclusiveMinimum:"true"`
		Other otherLibrary `json:"other"`
		Limit int          `json:"limit" jsonschema:"max=10 results"`
		Text  document     `json:"text" jsonschema:"format=json or text"`
	}
	front := echoing[foreign](t, backends.Tool{})
	front.Send("tools/list", "").Answer().Has(`"kind":{"type":"string"}`, "required, unless x=1", "max=10 results", "format=json or text").Lacks("default", "examples", "exclusiveMinimum")
	for _, warning := range []string{"field Kind", "field Size", "field Small", "field Color", "field Price", "the method JSONSchema"} {
		front.Log.Wait(warning)
	}
}

// cents is written as text, such as "1.50".
type cents int

func (cents) JSONSchema() string {
	return `{"type":"string","pattern":"^[0-9]+\\.[0-9]{2}$","description":"An amount."}`
}
func (c cents) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, `"%d.%02d"`, c/100, c%100), nil }

func (c *cents) UnmarshalJSON(text []byte) error {
	var whole, part cents
	_, err := fmt.Sscanf(string(text), `"%d.%d"`, &whole, &part)
	*c = whole*100 + part
	return err
}

type either string

func (either) JSONSchema() string { return `{"anyOf":[{"const":"a"},{"minLength":3}]}` }

type referring string

func (referring) JSONSchema() string { return `{"$ref":"#/$defs/x"}` }

func TestTypeDeclaresItsOwnSchema(t *testing.T) {
	type bill struct {
		Total cents            `json:"total" description:"To pay"`
		Tip   *cents           `json:"tip" default:"0.50"`
		Parts map[string]cents `json:"parts,omitzero"`
		Code  *either          `json:"code"`
		Kind  either           `json:"kind" default:"a"`
	}
	front := echoing[bill](t, backends.Tool{})
	front.Send("tools/list", "").Answer().Has(`"total":{"type":"string","description":"To pay. An amount.","pattern":`)
	front.Call("echo", `{"total":"1.25","code":null}`).Succeeded(`{"total":"1.25","tip":"0.50","code":null,"kind":"a"}`)
	front.Call("echo", `{"total":"1.25","parts":{"a":"1"}}`).ToolError("parts.a")
	front.Call("echo", `{"total":"1.25","code":"b"}`).ToolError("code")

	err := backends.New("test").Update(func(b *backends.Backend) {
		backends.AddTool(b, backends.Tool{Name: "t"}, func(context.Context, struct{ A referring }) (string, error) { return "", nil })
	})
	fronttest.Contains(t, fmt.Sprint(err), "JSONSchema of backends_test.referring", "$ref")
}

func TestTypedResultHasAnOutputSchemaBesideItsBlocks(t *testing.T) {
	type size struct {
		Width int `json:"width"`
	}
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "draw"}, func(_ context.Context, in size) (*backends.ResultOf[size], error) {
		return &backends.ResultOf[size]{Structured: in, IsError: in.Width == 0, Content: []backends.Content{backends.Image([]byte{1}, "image/png")}}, nil
	})
	front := fronttest.Start(t, frontend.Config{}, b)
	front.Send("tools/list", "").Answer().Has(`"outputSchema":{"type":"object","properties":{"width":{"type":"integer"}},"required":["width"]}`)
	front.Call("draw", `{"width":2}`).Succeeded(`"image/png"`, `"structuredContent":{"width":2}`)
	front.Call("draw", `{"width":0}`).ToolError().Lacks("width")
}

func TestFormOffersChoicesFromRunTime(t *testing.T) {
	type pick struct {
		Report string   `json:"report"`
		Teams  []string `json:"teams"`
		Copies int      `json:"copies" default:"2" example:"3"`
	}
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "send"}, func(ctx context.Context, in struct{ Reports []backends.Choice }) (pick, error) {
		return backends.ElicitChoices[pick](ctx, "Which?", map[string][]backends.Choice{"report": in.Reports, "teams": {{Value: "x"}, {Value: "y"}}})
	})
	const arguments = `{"Reports":[{"Value":"7","Title":"Sales"}]}`
	var asked []byte
	session := fronttest.Start(t, frontend.Config{}, b).Connect(&mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			asked, _ = json.Marshal(question.Params.RequestedSchema)
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"report": "7", "teams": []string{"y"}}}, nil
		},
	})
	session.Succeeds("send", arguments, `{"report":"7","teams":["y"],"copies":2}`)
	fronttest.Contains(t, string(asked), `"oneOf":[{"const":"7","title":"Sales"}]`, `"enum":["x","y"]`, `"default":2`)
	fronttest.Lacks(t, string(asked), "additionalProperties", "examples")
	session.Fails("send", `{"Reports":[]}`, "no report to choose from")

	client := backendstest.New(t, b)
	fronttest.Contains(t, client.Call("send", arguments, backendstest.Fill(`{"report":"7","teams":[]}`)).Text, `"copies":2`)
	fronttest.Contains(t, client.Call("send", arguments, backendstest.Fill(`{"report":"8","teams":[]}`)).Text, "answer is invalid", "report")
}

func TestQuestionInsideAToolErrorIsAskedIfItCanBe(t *testing.T) {
	b := backends.New("test")
	backends.AddTool(b, backends.Tool{Name: "drop"}, func(ctx context.Context, _ struct{}) (string, error) {
		if err := backends.Confirm(ctx, "Drop it?"); err != nil {
			return "", backends.ToolError("it was kept: %w", err)
		}
		return "dropped", nil
	})
	front := fronttest.Start(t, frontend.Config{}, b)
	front.Connect(&mcp.ClientOptions{ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": true}}, nil
	}}).Succeeds("drop", `{}`, "dropped")
	front.Connect(nil).Fails("drop", `{}`, "it was kept: the client cannot be asked, because it does not support elicitation")
}

func TestAppIsTiedToItsToolsInOneCall(t *testing.T) {
	app := backends.App{URI: "ui://maps/view.html", HTML: "<p>Map", Meta: []byte(`{"ui":{"prefersBorder":true},"example.com/a":1}`)}
	b := backends.New("maps")
	add := func(b *backends.Backend, tool backends.Tool) {
		backends.AddTool(b, tool, func(context.Context, struct{}) (string, error) { return "", nil })
	}
	add(b, backends.Tool{Name: "show", App: app})
	add(b, backends.Tool{Name: "zoom", App: app, Meta: []byte(`{"ui":{"visibility":["model"]},"example.com/b":2}`)})
	front := fronttest.Start(t, frontend.Config{}, b)
	front.Send("tools/list", "").Answer().Has(`{"ui":{"resourceUri":"ui://maps/view.html","visibility":["model"]},`, `"example.com/b":2`)
	front.Send("resources/list", "").Answer().Has(`"resources":[{"uri":"ui://maps/view.html"`).Lacks(`},{"uri"`)
	front.Send("resources/read", `"uri":"ui://maps/view.html"`).Answer().Has("text/html;profile=mcp-app", "Map", `"prefersBorder":true`, `"example.com/a":1`)

	for want, bad := range map[string]backends.App{
		"has another app": {URI: app.URI, HTML: "Other"}, `start with "ui://"`: {URI: "app://x", HTML: "x"}, "no HTML": {URI: "ui://x"},
	} {
		fronttest.Contains(t, fmt.Sprint(b.Update(func(b *backends.Backend) { add(b, backends.Tool{Name: "bad", App: bad}) })), want)
	}
	b.RemoveTool("show")
	b.RemoveTool("zoom")
	if left := b.Manifest().GetResources(); len(left) > 0 {
		t.Errorf("the app outlasted its tools: %v", left)
	}
}

func TestResourcesMetaIsOnItsContents(t *testing.T) {
	b := backends.New("test")
	b.AddResource(backends.Resource{URI: "a://1", Meta: []byte(`{"a":1}`)}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: "x"}, {Text: "y", Meta: []byte(`{"own":2}`)}}, nil
	})
	fronttest.Start(t, frontend.Config{}, b).Send("resources/read", `"uri":"a://1"`).Answer().Has(`"text":"x","_meta":{"a":1}`, `"text":"y","_meta":{"own":2}`)
}

func TestRouteTakesQueryFieldsAndDefaultsAndGivesAnArray(t *testing.T) {
	type write struct {
		ID     int    `json:"id" in:"path"`
		DryRun bool   `json:"dry_run" in:"query" default:"true"`
		Title  string `json:"title" in:"querry"`
	}
	route := backends.Route{Method: "POST", Pattern: "/items/{id}", Handler: http.HandlerFunc(echoRequest)}
	b := backends.New("api")
	backends.AddRoute[write](b, backends.Tool{Name: "write", OutputSchema: `{"type":"array"}`}, route)
	fronttest.Start(t, frontend.Config{}, b).Call("write", `{"id":1,"title":"A"}`).Succeeded(`"structuredContent":["dry_run=true",{"title":"A"}]`)
	if warnings := b.Manifest().GetTools()[0].GetWarnings(); len(warnings) != 1 {
		t.Errorf("the warnings are %q, want one for the title", warnings)
	}

	response, err := route.Call(t.Context(), nil, &write{ID: 1, Title: "B"})
	fronttest.Check(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	fronttest.Contains(t, string(body), `["dry_run=false",{"title":"B"}]`)
}
