package mcpadapter

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/rpc"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/upstream"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/internal/translate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// maxNotes is how many corrections of one schema a warning spells out.
const maxNotes = 5

func (s *server) load(ctx context.Context) (source.Offer, error) {
	var offer source.Offer
	lists, err := s.upstream.List(ctx)
	if err != nil {
		return offer, err
	}
	offer.Traits.CallerAffinity = s.config.Sessions == perCaller && lists.Stateful
	if !s.config.OmitInstructions {
		offer.Traits.Instructions = lists.Instructions
	}
	for _, failure := range lists.Failures {
		offer.Skipped = append(offer.Skipped, source.Omit(s.name, failure.Error()))
	}
	offer.Tools = convert(&offer, lists.Tools, func(tool translate.Tool) source.Tool { return s.tool(tool, &lists) })
	offer.Others = slices.Concat(
		convert(&offer, lists.Prompts, s.prompt),
		convert(&offer, lists.Resources, s.resource),
		convert(&offer, lists.Templates, s.template),
		s.prefixes(),
	)
	s.addApps(&offer)
	return offer, nil
}

// convert decodes each entry by itself, so that a malformed one is only skipped.
func convert[Entry, Offer any](offer *source.Offer, entries []jsontext.Value, adapt func(Entry) Offer) (adapted []Offer) {
	for _, encoded := range entries {
		var entry Entry
		if err := json.Unmarshal(encoded, &entry, rpc.Verbatim); err != nil {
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

func (s *server) tool(tool translate.Tool, lists *upstream.Lists) source.Tool {
	declared := tool.Proto()
	onlyAsTask := tool.Execution.TaskSupport == "required"
	hasTasks := onlyAsTask || lists.AnyTask || lists.LegacyTasks && tool.Execution.TaskSupport == "optional"
	if hasTasks {
		// The adapter follows the server's task for any client, so none is refused.
		declared.Task = pb.TaskSupport_TASK_SUPPORT_OPTIONAL
	}
	mendSchemas(declared)
	input := sync.OnceValues(func() (*schema.Schema, error) { return schema.CompileInput(declared.GetInputSchema()) })
	hasHeaders := bytes.Contains(declared.GetInputSchema(), []byte("x-mcp-header"))
	return source.Tool{
		Origin: tool.Name,
		Spec:   declared,
		Call: func(ctx context.Context, request *pb.CallToolRequest) (*pb.ToolResult, error) {
			call := upstream.Request{Method: "tools/call", Name: tool.Name, Arguments: request.GetArguments()}
			call.TakesTask = onlyAsTask || hasTasks && raw.MayBeTask(ctx)
			if hasHeaders {
				call.Mirrored = func() (map[string]string, error) {
					compiled, err := input()
					if err != nil {
						return nil, err
					}
					return compiled.Mirrored(request.GetArguments())
				}
			}
			return s.callTool(ctx, request.GetCall(), call)
		},
	}
}

// mendSchemas keeps a tool whose schemas have a mistake that the server's other clients overlook.
func mendSchemas(tool *pb.Tool) {
	warn := func(which string, notes []string) {
		if len(notes) > 0 {
			tool.Warnings = append(tool.Warnings, fmt.Sprintf("the server's %s schema was mended: %s", which, source.Abridge(notes, maxNotes)))
		}
	}
	var notes []string
	tool.InputSchema, notes = schema.MendInput(tool.GetInputSchema())
	warn("input", notes)
	if len(tool.GetOutputSchema()) == 0 {
		return
	}
	var err error
	if tool.OutputSchema, notes, err = schema.Mend(tool.GetOutputSchema(), schema.Compile); err != nil {
		tool.OutputSchema = nil
		tool.Warnings = append(tool.Warnings, raw.ValidText("the server's output schema was dropped: "+err.Error()))
	} else {
		warn("output", notes)
	}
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
		Complete: s.completer(upstream.Reference{Type: "ref/prompt", Name: prompt.Name}),
	}}
}

func (s *server) resource(resource translate.Resource) source.Other {
	return source.Other{Name: resource.URI, Offer: raw.Resource{Declared: resource.Proto(), Read: s.readResource}}
}

func (s *server) template(template translate.Template) source.Other {
	return source.Other{Name: template.URITemplate, Offer: raw.Template{
		Declared: template.Proto(),
		Read:     s.readResource,
		Complete: s.completer(upstream.Reference{Type: "ref/resource", URI: template.URITemplate}),
	}}
}
