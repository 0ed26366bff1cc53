package upstream

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// maxEntries stops a list whose pages never end.
const maxEntries = 10_000

// Lists holds the entries of all pages, as the server wrote them.
type Lists struct {
	Tools     []jsontext.Value `json:"tools"`
	Prompts   []jsontext.Value `json:"prompts"`
	Resources []jsontext.Value `json:"resources"`
	Templates []jsontext.Value `json:"resourceTemplates"`
	// Failures says which lists are missing or cut short.
	Failures []error `json:"-"`
}

// List gets each list that the server says it has. One that it refuses does not cost the others.
func (s *Session) List(ctx context.Context) (Lists, error) {
	var all Lists
	has := s.capabilities()
	for _, list := range []struct {
		offered bool
		params  func(cursor string) mcp.Params
		entries func(*Lists) *[]jsontext.Value
	}{
		{has.Tools != nil, func(c string) mcp.Params { return &mcp.ListToolsParams{Cursor: c} }, func(l *Lists) *[]jsontext.Value { return &l.Tools }},
		{has.Prompts != nil, func(c string) mcp.Params { return &mcp.ListPromptsParams{Cursor: c} }, func(l *Lists) *[]jsontext.Value { return &l.Prompts }},
		{has.Resources != nil, func(c string) mcp.Params { return &mcp.ListResourcesParams{Cursor: c} }, func(l *Lists) *[]jsontext.Value { return &l.Resources }},
		{has.Resources != nil, func(c string) mcp.Params { return &mcp.ListResourceTemplatesParams{Cursor: c} }, func(l *Lists) *[]jsontext.Value { return &l.Templates }},
	} {
		if !list.offered {
			continue
		}
		if err := s.readPages(ctx, &all, list.params, list.entries); err != nil {
			return all, s.explain(err)
		}
	}
	return all, nil
}

func (s *Session) readPages(ctx context.Context, all *Lists, params func(string) mcp.Params, entries func(*Lists) *[]jsontext.Value) error {
	seen := map[string]bool{}
	for cursor := ""; !seen[cursor]; {
		seen[cursor] = true
		e := &exchange{}
		encoded, err := s.exchange(ctx, e, params(cursor))
		var page struct {
			Lists
			Next string `json:"nextCursor"`
		}
		answer, refused := errors.AsType[*AnswerError](err)
		switch {
		case err == nil:
			err = json.Unmarshal(encoded, &page)
		case refused && answer.Code == jsonrpc.CodeMethodNotFound:
			return nil
		case !refused || e.method == "tools/list":
			return fmt.Errorf("%s: %w", e.method, err)
		}
		list := entries(all)
		if *list = append(*list, *entries(&page.Lists)...); len(*list)+len(seen) > maxEntries {
			*list, err = nil, fmt.Errorf("it has more than %d entries and pages", maxEntries)
		}
		if err != nil {
			all.Failures = append(all.Failures, fmt.Errorf("%s: %w", e.method, err))
			return nil
		}
		cursor = page.Next
	}
	return nil
}
