package dispatch

import (
	"context"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// This file serves call_tool and call_read_only_tool. Each turns into a call of the tool that it names, which takes the usual way.

// Inner returns the call of the tool that a request names in the end, which is c itself unless it goes through another.
func (d *Dispatcher) Inner(ctx context.Context, c *call.Call) *call.Call {
	if own, _ := d.searchTool(c); own != nil && own.Key != catalog.SearchTools {
		c, _ = d.unwrap(ctx, c, own) // Serving the call will refuse it.
	}
	return c
}

// unwrap returns the call that c stands for. With a refusal it returns c without its
// arguments, since no schema says which of those are secrets that a record must not show.
func (d *Dispatcher) unwrap(ctx context.Context, c *call.Call, own *catalog.Entry) (*call.Call, *wire.Error) {
	outer, refusal := d.ownArguments(ctx, c, own)
	if refusal != nil {
		if refusal.Problem == wire.ProblemArguments {
			refusal.Message += `. Write {"name": "<the tool>", "arguments": {<its arguments>}}`
		}
		bare := c.Unwrapped(own.Key, nil)
		bare.Via = ""
		return bare, refusal
	}
	var name string
	var arguments []byte
	_ = schema.Members(outer, func(member, value []byte) bool { // They fit the schema.
		if string(member) == "name" {
			_ = json.Unmarshal(value, &name)
		} else {
			arguments = value
		}
		return true
	})
	inner := c.Unwrapped(name, arguments)
	if tool := catalog.TaskTool(name); tool != nil {
		refusal = refuseWriter(inner, tool)
	}
	return inner, refusal
}

// refuseWrapped adds to what [Dispatcher.Find] has decided of a call that came through another tool.
func refuseWrapped(c *call.Call, t *Target, refusal *wire.Error) *wire.Error {
	switch {
	case t.Entry == nil && catalog.IsSearchTool(c.Params.Name):
		return wire.Problem(wire.ReasonNotFound, "call %s by itself, not through %s", c.Params.Name, c.Via)
	case t.Entry == nil || t.Entry.ForAppsOnly():
		// A host keeps a model from an app's own tools by their names, which it does not see here.
		t.Entry = nil
		return wire.Problem(wire.ReasonNotFound, "unknown tool %s; %s finds the right name", wire.Quote(c.Params.Name), catalog.SearchTools)
	case refusal != nil:
		return refusal
	}
	return refuseWriter(c, t.Entry)
}

func refuseWriter(c *call.Call, tool *catalog.Entry) *wire.Error {
	if c.Via != catalog.CallReadOnlyTool || tool.IsReadOnly() {
		return nil
	}
	return wire.Problem("not_read_only", "the call did not run: %s is not marked as read-only, so it needs %s", tool.Key, catalog.CallTool)
}

// addSchema adds a tool's input schema to an outcome that refuses its arguments, since no list has shown it to the model.
func addSchema(outcome call.Outcome) {
	output, ok := outcome.Result.Body.(*wire.ToolOutput)
	if !ok || !output.IsError || len(output.Content) == 0 {
		return
	}
	// The text tells, since some backends check their arguments themselves.
	if strings.HasPrefix(output.Content[0].GetText(), contract.InvalidArguments) {
		input, isWhole := outcome.Entry.InputWithin(maxDefinitions)
		heading := "The inputSchema of " + outcome.Entry.Key
		if !isWhole {
			heading += ", without its innermost parts"
		}
		output.Content = append(output.Content, wire.Text(heading+": "+string(input)))
	}
}
