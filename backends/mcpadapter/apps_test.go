package mcpadapter_test

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/mcpadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const vanillaApp = "node_modules/@modelcontextprotocol/server-basic-vanillajs/dist/index.js"

func TestOfficialAppWorksUnderEveryOptionAtOnce(t *testing.T) {
	t.Parallel()
	node := testenv.Node(t, vanillaApp, "--stdio")
	front := adapt(t, mcpadapter.Config{Command: node.Args, Dir: node.Dir},
		adapter.Options{Include: []string{"get-time"}, Rename: map[string]string{"get-time": "now"}},
		frontend.Config{
			Backends: map[string]frontend.BackendSettings{"other": {Prefix: "clock_"}},
			Views:    map[string]frontend.View{"time": {Selector: frontend.Selector{Tools: []string{"clock_now"}}}},
		})
	front.Replica.Send("resources/list", "").Answer().Succeeded(`"resources":[]`)

	output, err := testenv.Node(t, "apphost.js", front.Replica.URL+"/time", "get-time").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	const seen = " clock_now text/html;profile=mcp-app <!DOCTYPE html> time\n"
	fronttest.Contains(t, string(output), "2026-07-28 io.modelcontextprotocol/ui io.modelcontextprotocol/tasks"+seen, "2025-11-25 io.modelcontextprotocol/ui"+seen)
}

// appTool adds a tool that answers with its name.
func (s *goServer) appTool(name string, meta mcp.Meta) {
	s.AddTool(&mcp.Tool{Name: name, Meta: meta, InputSchema: jsontext.Value(`{"type":"object"}`)},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return text("ran " + name), nil
		})
}

func appAt(uri string) mcp.Meta { return mcp.Meta{"ui/resourceUri": uri} }

func connecting(domain string) mcp.Meta {
	return mcp.Meta{"ui": jsontext.Value(fmt.Sprintf(`{"csp":{"connectDomains":[%q]}}`, domain))}
}

func readApp(meta mcp.Meta) mcp.ResourceHandler {
	return func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{URI: request.Params.URI, Text: "<html>", Meta: meta}}}, nil
	}
}

func TestAppIsReadOnlyWithAPublishedToolAndNeverPastExclude(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, _ string) {
		for _, name := range []string{"own", "listed", "unlisted", "banned", "dropped"} {
			server.appTool(name, appAt("ui://maps/"+name))
		}
		server.AddResource(&mcp.Resource{URI: "ui://maps/own", Name: "own", Meta: connecting("list.test")}, readApp(connecting("own.test")))
		server.AddResource(&mcp.Resource{URI: "ui://maps/listed", Name: "listed", Meta: connecting("list.test")}, readApp(mcp.Meta{"kept": 1}))
		server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "ui://maps/{name}", Name: "any"}, readApp(nil))
		front := server.adapt(t, adapter.Options{Include: []string{"own", "listed", "unlisted", "banned"}, Exclude: []string{"ui://maps/banned"}}).Replica

		read := func(name string) fronttest.Message {
			return front.Send("resources/read", `"uri":"ui://maps/`+name+`"`).Answer()
		}
		read("own").Succeeded("own.test").Lacks("list.test")
		read("listed").Succeeded(`"_meta":{"ui":{"csp":{"connectDomains":["list.test"]}},"kept":1}`)
		read("unlisted").Succeeded("html")
		for _, name := range []string{"banned", "dropped", "other"} {
			read(name).Failed(-32602)
		}
		status := fronttest.NewClient(t, "http://"+front.Admin+"/status.json").Do(http.MethodGet, "").Line()
		fronttest.Contains(t, status, `its app \"ui://maps/banned\" cannot be read, as exclude leaves it out`)
	})
}

func TestAppCallsAToolWhoseNameWasMadePortable(t *testing.T) {
	inBothEras(t, func(t *testing.T, server *goServer, _ string) {
		server.appTool("maps.show", appAt("ui://maps/show"))
		server.appTool("maps/pan left", mcp.Meta{"ui": jsontext.Value(`{"visibility":["app"]}`)})
		front := server.adapt(t, adapter.Options{}).Replica
		front.WaitTools("maps_show")
		front.Call("maps.show", "{}").Succeeded("ran maps.show")
		front.Call("maps/pan left", "{}").Succeeded("ran maps/pan left")
	})
}

func TestServerWithoutAppsAnswersOnlyToPublishedNames(t *testing.T) {
	t.Parallel()
	server := newGoServer(t, true)
	server.appTool("maps.show", nil)
	front := server.adapt(t, adapter.Options{}).Replica
	front.Call("maps_show", "{}").Succeeded()
	front.Call("maps.show", "{}").Failed(-32602)
}
