package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type tool struct {
	Name        string       `json:"name"`
	Description string       `json:"description"`
	InputSchema objectSchema `json:"inputSchema"`
	sent        jsontext.Value
}

// objectSchema is as much of a JSON Schema as it takes to type in its values.
type objectSchema struct {
	Properties map[string]jsontext.Value `json:"properties"`
	Required   []string                  `json:"required"`
}

// names lists the required properties, then the others.
func (o objectSchema) names() []string {
	optional := slices.DeleteFunc(slices.Sorted(maps.Keys(o.Properties)), o.requires)
	return slices.Concat(o.Required, optional)
}

func (o objectSchema) requires(name string) bool { return slices.Contains(o.Required, name) }

// allows reports whether a property's schema names this type.
func (o objectSchema) allows(name, kind string) bool {
	var property struct {
		Type  jsontext.Value `json:"type"`
		AnyOf []struct {
			Type string `json:"type"`
		} `json:"anyOf"`
	}
	_ = json.Unmarshal(o.Properties[name], &property, lenient) // Any other form names no type.
	for _, choice := range property.AnyOf {
		if choice.Type == kind {
			return true
		}
	}
	return strings.Contains(string(property.Type), `"`+kind+`"`)
}

// value reads text as JSON, unless it is not JSON or the property takes a string.
func (o objectSchema) value(name, text string) (jsontext.Value, error) {
	if value := jsontext.Value(text); !o.allows(name, "string") && value.IsValid() {
		return value, nil
	}
	return jsontext.AppendQuote(nil, text)
}

// tools reads every page of the list.
func (s *session) tools(ctx context.Context) ([]tool, error) {
	var tools []tool
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		result, err := s.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, s.http.explain(ctx, err)
		}
		var page struct {
			Tools []jsontext.Value `json:"tools"`
		}
		if err := json.Unmarshal(s.result(), &page, lenient); err != nil {
			return nil, fmt.Errorf("read the list of tools: %w", err)
		}
		tools = append(tools, readTools(page.Tools)...)
		if cursor = result.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, errors.New("the server's list of tools never ends: it repeats a cursor")
}

func readTools(definitions []jsontext.Value) (tools []tool) {
	for _, sent := range definitions {
		next := tool{sent: sent}
		_ = json.Unmarshal(sent, &next, lenient) // An odd schema costs only the list of arguments.
		tools = append(tools, next)
	}
	return tools
}

func findTool(tools []tool, name string) (_ tool, found bool) {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.Name == name }); i >= 0 {
		return tools[i], true
	}
	return tool{}, false
}

// Tools prints the server's tools, or with a query those that the server finds for it.
func (c *Client) Tools(ctx context.Context, query *string) error {
	s, err := c.connect(ctx, c.sdk(mcp.ClientOptions{}), nil)
	if err != nil {
		return err
	}
	defer s.close()
	tools, err := s.tools(ctx)
	if err != nil {
		return err
	}
	if query != nil {
		return c.printSearch(ctx, s, tools, *query)
	}
	if c.JSON {
		sent := make([]jsontext.Value, len(tools))
		for i, tool := range tools {
			sent[i] = tool.sent
		}
		return PrintJSON(c.Out, sent)
	}
	if len(tools) == 0 {
		return printText(c.Err, "The server lists no tools.")
	}
	return c.printTools(tools)
}

func (c *Client) printTools(tools []tool) error {
	var text strings.Builder
	for _, tool := range tools {
		text.WriteString(OneLine(tool.usage()) + "\n")
		if tool.Description != "" {
			text.WriteString(shorten("    "+OneLine(tool.Description), columns(c.Out)) + "\n")
		}
	}
	return printText(c.Out, text.String())
}

// usage is a tool's name and arguments, as the call command takes them.
func (t tool) usage() string {
	words := []string{t.Name}
	for _, name := range t.InputSchema.names() {
		if t.InputSchema.requires(name) {
			words = append(words, name+"=")
		} else {
			words = append(words, "["+name+"=]")
		}
	}
	return strings.Join(words, " ")
}
