// Package search_test tries endpoints that search, and policies that shorten results, through the wire.
package search_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

const ownTools = "call_read_only_tool call_tool search_tools"

type order struct {
	Count int    `json:"count" minimum:"1" description:"How many crates"`
	PIN   string `json:"pin,omitzero" format:"password"`
}

type receipt struct {
	Count int `json:"count"`
}

// shop is a backend that counts the runs of its tools.
type shop struct {
	*backends.Backend
	runs atomic.Int32
}

func newShop() *shop {
	s := &shop{Backend: backends.New("shop")}
	s.add(backends.Tool{Name: "getStock", Description: "Tells how many crates are left.", ReadOnly: true})
	s.add(backends.Tool{Name: "placeOrder", Description: "Buys crates."})
	return s
}

func (s *shop) add(tool backends.Tool) {
	backends.AddTool(s.Backend, tool, func(ctx context.Context, in order) (receipt, error) {
		s.runs.Add(1)
		return receipt{in.Count}, nil
	})
}

// constant adds a tool that always gives this result.
func constant(b *backends.Backend, tool backends.Tool, result backends.Result) {
	backends.AddTool(b, tool, func(context.Context, json.RawMessage) (backends.Result, error) { return result, nil })
}

// wrap returns the arguments of call_tool.
func wrap(tool, arguments string) string {
	return fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
}

type findings struct {
	Tools, More []*mcp.Tool
	Help        string
	size        int
}

func search(t *testing.T, session *fronttest.Session, query string) (found findings) {
	t.Helper()
	structured, err := json.Marshal(session.Succeeds("search_tools", fmt.Sprintf(`{"query":%q}`, query)).StructuredContent)
	fronttest.Check(t, err)
	fronttest.Check(t, json.Unmarshal(structured, &found))
	found.size = len(structured)
	return found
}

func (f findings) names() string {
	var names []string
	for _, tool := range slices.Concat(f.Tools, f.More) {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func want[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}
