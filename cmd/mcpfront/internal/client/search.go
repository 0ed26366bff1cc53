package client

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// searchTool is listed by an endpoint that searches.
const searchTool = "search_tools"

// findings is the structured result of a search.
type findings struct {
	Tools []jsontext.Value `json:"tools"`
	More  []jsontext.Value `json:"more,omitempty"`
	Help  string           `json:"help,omitempty"`
}

func (s *session) search(ctx context.Context, query string) (findings, error) {
	if _, err := s.CallTool(ctx, &mcp.CallToolParams{Name: searchTool, Arguments: map[string]string{"query": query}}); err != nil {
		return findings{}, s.http.explain(ctx, err)
	}
	var result struct {
		Found *findings `json:"structuredContent"`
	}
	if json.Unmarshal(s.result(), &result, lenient) != nil || result.Found == nil {
		return findings{}, fmt.Errorf("%s has answered with no list of tools: %.300s", searchTool, s.result())
	}
	return *result.Found, nil
}

// printSearch prints what a model would find on an endpoint that lists these tools.
func (c *Client) printSearch(ctx context.Context, s *session, listed []tool, query string) error {
	if _, searches := findTool(listed, searchTool); !searches {
		return errors.New(`this endpoint does not search; give it the key "search" in the config, or name one that has it with --url`)
	}
	found, err := s.search(ctx, query)
	switch {
	case err != nil:
		return err
	case c.JSON:
		return PrintJSON(c.Out, found)
	}
	if len(found.Tools) > 0 {
		err = c.printTools(readTools(found.Tools))
	}
	if err == nil && found.Help != "" {
		err = printText(c.Out, found.Help)
	}
	if err == nil && len(found.More) > 0 {
		err = c.printTools(readTools(found.More))
	}
	return err
}
