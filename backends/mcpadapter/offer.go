package mcpadapter

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/translate"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/upstream"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/schema"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

func (s *server) load(ctx context.Context, session *upstream.Session) (source.Offer, error) {
	var offer source.Offer
	lists, err := session.List(ctx)
	if err != nil {
		return offer, err
	}
	for _, failure := range lists.Failures {
		offer.Skipped = append(offer.Skipped, source.Omit(s.name, failure.Error()))
	}
	offer.Tools = convert(&offer, lists.Tools, s.tool)
	offer.Others = slices.Concat(
		convert(&offer, lists.Prompts, s.prompt),
		convert(&offer, lists.Resources, s.resource),
		convert(&offer, lists.Templates, s.template),
	)
	return offer, nil
}

// convert decodes each entry by itself, so that a malformed one is only skipped.
func convert[Entry, Offer any](offer *source.Offer, entries []jsontext.Value, adapt func(Entry) Offer) (adapted []Offer) {
	for _, encoded := range entries {
		var entry Entry
		if err := json.Unmarshal(encoded, &entry); err != nil {
			var named struct {
				Name string `json:"name"`
			}
			_ = json.Unmarshal(encoded, &named) // Without a name, the reason is all there is.
			offer.Skipped = append(offer.Skipped, source.Omit(named.Name, fmt.Sprintf("the server describes it wrongly: %v", err)))
			continue
		}
		adapted = append(adapted, adapt(entry))
	}
	return adapted
}

func (s *server) tool(tool translate.Tool) source.Tool {
	input := sync.OnceValues(func() (*schema.Schema, error) {
		if declared := tool.Proto().GetInputSchema(); len(declared) > 0 {
			return schema.CompileInput(declared)
		}
		return schema.CompileInput([]byte(`{"type":"object"}`))
	})
	adapted := source.Tool{
		Origin: tool.Name,
		Spec:   tool.Proto(),
		Call: func(ctx context.Context, request *pb.CallToolRequest) (*pb.ToolResult, error) {
			return s.callTool(ctx, request.GetCall(), tool.Name, upstream.Arguments{JSON: request.GetArguments(), Schema: input})
		},
	}
	if tool.Execution.TaskSupport == "required" {
		adapted.Skip = "it runs only as a task, which mcpfront does not support"
	}
	return adapted
}

func (s *server) prompt(prompt translate.Prompt) source.Other {
	declared := prompt.Proto()
	if contract.CheckName(prompt.Name, contract.MaxName) != nil {
		declared.Name = source.Portable(prompt.Name)
	}
	return source.Other{Name: declared.GetName(), Offer: raw.Prompt{
		Declared: declared,
		Get: func(ctx context.Context, request *pb.GetPromptRequest) (*pb.PromptResult, error) {
			return s.getPrompt(ctx, prompt.Name, request)
		},
		Complete: s.completer(mcp.CompleteReference{Type: "ref/prompt", Name: prompt.Name}),
	}}
}

func (s *server) resource(resource translate.Resource) source.Other {
	return source.Other{Name: resource.URI, Offer: raw.Resource{Declared: resource.Proto(), Read: s.readResource}}
}

func (s *server) template(template translate.Template) source.Other {
	return source.Other{Name: template.URITemplate, Offer: raw.Template{
		Declared: template.Proto(),
		Read:     s.readResource,
		Complete: s.completer(mcp.CompleteReference{Type: "ref/resource", URI: template.URITemplate}),
	}}
}
