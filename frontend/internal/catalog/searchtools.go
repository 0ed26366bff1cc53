package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/status"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file makes the list of an endpoint that searches.

// An endpoint that searches adds these tools. A backend's tool with such a name is there only reached through CallTool.
const (
	SearchTools      = "search_tools"
	CallTool         = "call_tool"
	CallReadOnlyTool = "call_read_only_tool"
)

// Search is the setting of an endpoint that searches.
type Search struct{ Pinned []string }

// maxNamedBackends bounds the bytes with which the description of search_tools names the backends.
const maxNamedBackends = 1 << 10

// The published schemas, and the enforced ones, which also take the null that some models write for what they leave out.
const (
	searchInput = `{"type":"object","properties":{"query":{"type":"string","description":"What you want to do, in a few words, or a tool's name."},` +
		`"limit":{"type":"integer","description":"How many tools to return. Default 5, at most 20."}},"required":["query"]}`
	searchRules  = `{"type":"object","properties":{"query":{"type":["string","null"]},"limit":{"type":["integer","null"],"minimum":0}}}`
	searchOutput = `{"type":"object","properties":{"tools":{"type":"array","items":{"type":"object"}},` +
		`"more":{"type":"array","items":{"type":"object"}},"help":{"type":"string"}},"required":["tools"]}`
	callInput = `{"type":"object","properties":{"name":{"type":"string","description":"The name of a tool that search_tools has found."},` +
		`"arguments":{"type":"object","description":"Its arguments, as its inputSchema describes them.","additionalProperties":true}},` +
		`"required":["name"],"additionalProperties":false}`
	callRules = `{"type":"object","properties":{"name":{"type":"string","minLength":1},"arguments":{"type":["object","null"]}},` +
		`"required":["name"],"additionalProperties":false}`
)

// describeSearch declares search_tools, with a text that names the backends.
func describeSearch(backends string) *pb.Tool {
	return &pb.Tool{
		Name: SearchTools, InputSchema: []byte(searchInput), OutputSchema: []byte(searchOutput),
		Annotations: &pb.ToolAnnotations{ReadOnly: new(true), OpenWorld: new(false)},
		Description: "Finds tools. This server has many more than it lists, so search before you conclude that something cannot be done. " +
			"It matches words, so name the action and the thing, such as \"list invoices\", in the language of the tools. " +
			"It returns the best matches with their schemas; run one with call_read_only_tool or call_tool. " + backends,
	}
}

// searchTools is keyed by name.
var searchTools = sync.OnceValue(func() map[string]*Entry {
	tools := map[string]*Entry{}
	add := func(tool *pb.Tool, rules string) {
		entry := ownTool(tool)
		entry.Input = lazyInput([]byte(anyObject), []byte(rules))
		tools[entry.Key] = entry
	}
	add(describeSearch(""), searchRules)
	add(&pb.Tool{
		Name: CallTool, InputSchema: []byte(callInput), Annotations: &pb.ToolAnnotations{ReadOnly: new(false), Destructive: new(true)},
		Description: "Runs a tool that search_tools has found, and returns its result. For one whose annotations have readOnlyHint, prefer call_read_only_tool.",
	}, callRules)
	add(&pb.Tool{
		Name: CallReadOnlyTool, InputSchema: []byte(callInput), Annotations: &pb.ToolAnnotations{ReadOnly: new(true)},
		Description: "Runs a tool that search_tools has found and whose annotations have readOnlyHint, and returns its result. It refuses any other tool.",
	}, callRules)
	return tools
})

// IsSearchTool reports whether an endpoint that searches adds a tool of this name.
func IsSearchTool(name string) bool {
	return name == SearchTools || name == CallTool || name == CallReadOnlyTool
}

// SearchTool returns the tool of this name that the view adds, or nil.
func (v *View) SearchTool(name string) *Entry {
	if v.finder == nil {
		return nil
	}
	return searchTools()[name]
}

// addSearch makes the finder and the short list of a view that searches.
func (v *View) addSearch() {
	settings := v.snapshot.overlay.Search
	if v.settings != nil {
		settings = v.settings.Search
	}
	if settings == nil {
		return
	}
	v.finder, v.listed = newFinder(v), slices.Collect(maps.Values(searchTools()))
	pinned := Selector{Tools: settings.Pinned}
	for _, tool := range v.entries[Tool] {
		switch {
		case IsSearchTool(tool.Key):
			v.warn(tool, "an endpoint that searches has a tool of this name itself, so there it can only be called through %s; a prefix avoids that", CallTool)
		case !pinned.IsEmpty() && pinned.Selects(tool, "") || tool.ui.URI != "" || tool.ForAppsOnly():
			// A host learns of an app, and of the tools that it may call, from the list alone.
			v.listed = append(v.listed, tool)
		}
	}
	slices.SortFunc(v.listed, byKey)
}

// ItemOf returns an entry of a list as it is shown to a caller with the scopes that may allows.
func (v *View) ItemOf(entry *Entry, may func(scopes []string) bool) wire.Item {
	if v.finder == nil || entry != searchTools()[SearchTools] {
		return entry.Item
	}
	backends, names := v.Backends(may), ""
	for i, backend := range backends {
		if len(names)+len(backend.Name) > maxNamedBackends {
			names += fmt.Sprintf(", and %d more, which an empty query lists", len(backends)-i)
			break
		}
		names += ", " + backend.Name
	}
	return wire.Item{JSON: wire.ToolEntry(describeSearch("The backends with tools: " + cmp.Or(strings.TrimPrefix(names, ", "), "none at present") + "."))}
}

// Searching sums up the list of a view that searches. For any other it returns nil.
func (v *View) Searching() *status.Search {
	if v.finder == nil {
		return nil
	}
	var list status.Search
	for _, entry := range v.ListedTools(func() bool { return false }) {
		list.Listed++
		list.Bytes += len(v.ItemOf(entry, func([]string) bool { return true }).JSON)
	}
	return &list
}
