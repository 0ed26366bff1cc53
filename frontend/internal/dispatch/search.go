package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// This file serves search_tools.

const (
	usualFound = 5
	maxFound   = 20
	// maxDefinitions bounds the bytes of the definitions in one answer. That is about 16,000 tokens.
	maxDefinitions = 64 << 10
	// maxSummary bounds the description of a tool whose definition has no room, and maxHelp the list of backends.
	maxSummary = 160
	maxHelp    = 8 << 10
)

// searchTool returns the tool that a request calls, if that is one which its endpoint adds for searching, and the view that has it.
func (d *Dispatcher) searchTool(c *call.Call) (*catalog.Entry, *catalog.View) {
	if c.Method != wire.CallTool || !catalog.IsSearchTool(c.Params.Name) || c.BadParams != nil {
		return nil, nil
	}
	view := d.options.Live.Catalog().View(c.Endpoint.View)
	return view.SearchTool(c.Params.Name), view
}

// ownArguments checks the arguments of a tool that the frontend adds.
func (d *Dispatcher) ownArguments(ctx context.Context, c *call.Call, own *catalog.Entry) ([]byte, *wire.Error) {
	given, refusal := givenArguments(c, own.Input())
	if refusal != nil {
		return nil, refusal
	}
	return d.admitPlainly(ctx, own.Input(), given)
}

// mention stands for a tool whose definition has no room.
type mention struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
}

// findings is the structured result of a search.
type findings struct {
	Tools []jsontext.Value `json:"tools"`
	More  []mention        `json:"more,omitempty"`
	Help  string           `json:"help,omitempty"`
}

func (d *Dispatcher) search(ctx context.Context, c *call.Call, own *catalog.Entry, view *catalog.View) call.Outcome {
	arguments, refusal := d.ownArguments(ctx, c, own)
	if refusal != nil {
		return c.Failed(own, refusal)
	}
	var asked struct {
		Query string  `json:"query"`
		Limit float64 `json:"limit"`
	}
	_ = json.Unmarshal(arguments, &asked) // They fit the schema.
	found := view.Search(asked.Query, cmp.Or(int(min(asked.Limit, maxFound)), usualFound), c.Caller.May)

	output := &wire.ToolOutput{}
	whole := len(found)
	if whole > 0 && asked.Limit == 0 && found[0].Key == strings.TrimSpace(asked.Query) {
		// The model knows which tool it wants.
		whole = 1
	}
	answer := fit(found, whole, output)
	if len(found) == 0 {
		answer.Help = help(asked.Query, view.Backends(c.Caller.May))
		output.Content = append(output.Content, wire.Text(answer.Help))
	}
	output.Structured = wire.Marshal(answer)
	return call.Outcome{Result: wire.Result{Body: output}, Entry: own}
}

// fit gives the definitions of up to whole tools while there is room, and mentions the others. It also adds the definitions to output.
func fit(found []*catalog.Entry, whole int, output *wire.ToolOutput) (answer findings) {
	room := maxDefinitions
	for i, tool := range found {
		if i >= whole || i > 0 && len(tool.JSON) > room {
			answer.More = append(answer.More, mention{tool.Key, tool.Summary(maxSummary)})
			continue
		}
		definition, isWhole := tool.Within(room)
		if !isWhole {
			answer.Help = fmt.Sprintf("The definition of %s is too large, so this is only a part of it. ", tool.Key)
		}
		room -= len(definition.JSON)
		answer.Tools, output.Definitions = append(answer.Tools, definition.JSON), append(output.Definitions, definition)
	}
	if len(answer.More) > 0 {
		answer.Help += `The tools under "more" match too. Search for the name of one to get its definition.`
	}
	return answer
}

// help answers a query that has found nothing.
func help(query string, backends []catalog.Backend) string {
	if len(backends) == 0 {
		return "There are no tools that you may call through this endpoint at present."
	}
	var text strings.Builder
	if strings.TrimSpace(query) != "" {
		fmt.Fprintf(&text, "No tool matches %s. Try other or more general words. ", wire.Quote(query))
	}
	text.WriteString("Search with the action and the thing, in the words that the tools would use. A backend's name finds its tools. The backends, with their numbers of tools:")
	for i, backend := range backends {
		if text.Len() > maxHelp {
			fmt.Fprintf(&text, "\n- and %d more", len(backends)-i)
			break
		}
		// Where there are many, the names of all matter more than examples.
		if fmt.Fprintf(&text, "\n- %s: %d", backend.Name, backend.Count); text.Len() < maxHelp/2 {
			fmt.Fprintf(&text, ", such as %s", strings.Join(backend.Examples, ", "))
		}
	}
	return text.String()
}
