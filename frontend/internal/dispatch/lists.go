package dispatch

import (
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/pagination"
)

// capabilities are the server's. All are declared even while no backend offers
// them, since backends come and go. The object of extensions is left open.
const capabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
	`"resources":{"subscribe":true,"listChanged":true},"completions":{},"logging":{},` +
	`"extensions":{"io.modelcontextprotocol/ui":{}`

type listing struct {
	kind catalog.Kind
	list catalog.List
	// key is the result's member.
	key string
}

// name is what a cursor is tied to, besides its caller.
func (of listing) name(c *call.Call) string { return of.key + " " + c.Endpoint.View }

var lists = map[string]listing{
	wire.ListTools:     {catalog.Tool, catalog.Tools, "tools"},
	wire.ListPrompts:   {catalog.Prompt, catalog.Prompts, "prompts"},
	wire.ListResources: {catalog.Resource, catalog.Resources, "resources"},
	wire.ListTemplates: {catalog.Template, catalog.Resources, "resourceTemplates"},
}

// answerFromCatalog serves the requests that need no backend.
func (d *Dispatcher) answerFromCatalog(c *call.Call) (outcome call.Outcome) {
	switch of, isList := lists[c.Method]; {
	case c.BadParams != nil:
		outcome.Err = c.BadParams
	case isList:
		outcome.Result, outcome.Err = d.list(c, of)
	case c.Method == wire.Discover:
		outcome.Result = d.discover(c)
	default:
		outcome.Err = wire.MethodNotFound(c.Method)
	}
	return outcome
}

func (d *Dispatcher) list(c *call.Call, of listing) (wire.Result, *wire.Error) {
	// Only a client with the MCP Apps extension knows to keep an app's own tools from its model.
	hasApps := sync.OnceValue(func() bool { return wire.ParseCapabilities(c.Capabilities()).HasApps() })
	view := d.options.Live.Listing(of.list).View(c.Endpoint.View)
	items := view.Entries(of.kind)
	if of.kind == catalog.Tool {
		items = view.ListedTools(func() bool { return hasTasks(c) })
	}
	entries, next, err := pagination.Page(d.options.Pager, pagination.List[*catalog.Entry]{
		Name:   of.name(c),
		Caller: c.Caller.Key,
		Items:  items,
		Key:    func(entry *catalog.Entry) string { return entry.Key },
		Visible: func(entry *catalog.Entry) bool {
			return entry.VisibleTo(c.Caller.May) && (!entry.ForAppsOnly() || hasApps())
		},
	}, c.Params.Cursor)
	if err != nil {
		return wire.Result{}, wire.InvalidParams("%v", err)
	}
	page := &wire.Page{Key: of.key, Items: make([]wire.Item, len(entries)), Next: next}
	for i, entry := range entries {
		page.Items[i] = view.ItemOf(entry, c.Caller.May)
	}
	return wire.Result{Body: page, Cache: &wire.Cache{TTL: d.options.CacheTTL}}, nil
}

// Description is what a server says of itself.
type Description struct {
	// Versions are the revisions that are spoken, newest first.
	Versions     []string       `json:"supportedVersions"`
	Capabilities jsontext.Value `json:"capabilities"`
	Instructions string         `json:"instructions,omitempty"`
	// ServerInfo is MCP's Implementation.
	ServerInfo jsontext.Value `json:"-"`
}

// Describe returns the description for a client's revision, view and scopes.
func (d *Dispatcher) Describe(to *call.Call) Description {
	described := d.options.Description
	if described.Capabilities = jsontext.Value(capabilities + "}}"); to.Version == wire.Version {
		described.Capabilities = jsontext.Value(capabilities + `,"io.modelcontextprotocol/tasks":{}}}`)
	}
	described.Instructions = d.options.Live.Catalog().View(to.Endpoint.View).Instructions(described.Instructions, to.Caller.May)
	return described
}

func (d *Dispatcher) discover(c *call.Call) wire.Result {
	return wire.Result{Body: wire.Object(wire.Marshal(d.Describe(c))), Cache: &wire.Cache{TTL: d.options.CacheTTL}}
}
