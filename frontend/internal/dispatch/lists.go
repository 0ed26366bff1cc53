package dispatch

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/pagination"
)

// Capabilities are the server's. All are declared even while no backend offers
// them, since backends come and go.
const Capabilities = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},` +
	`"resources":{"subscribe":true,"listChanged":true},"completions":{},"logging":{}}`

type listing struct {
	kind catalog.Kind
	list catalog.List
	// key is the result's member.
	key string
}

var lists = map[string]listing{
	wire.ListTools:     {catalog.Tool, catalog.Tools, "tools"},
	wire.ListPrompts:   {catalog.Prompt, catalog.Prompts, "prompts"},
	wire.ListResources: {catalog.Resource, catalog.Resources, "resources"},
	wire.ListTemplates: {catalog.Template, catalog.Resources, "resourceTemplates"},
}

func (d *Dispatcher) list(r *request.Request, of listing) (wire.Result, *wire.Error) {
	entries, next, err := pagination.Page(d.Pager, pagination.List[*catalog.Entry]{
		Name:    of.key + " " + r.Endpoint.View,
		Caller:  r.Caller.Key,
		Items:   d.Registry.Listing(of.list).View(r.Endpoint.View).Entries(of.kind),
		Key:     func(entry *catalog.Entry) string { return entry.Key },
		Visible: func(entry *catalog.Entry) bool { return r.Caller.May(entry.Scopes) },
	}, r.Params.Cursor)
	if err != nil {
		return wire.Result{}, wire.InvalidParams("%v", err)
	}
	page := &wire.Page{Key: of.key, Items: make([]wire.Item, len(entries)), Next: next}
	for i, entry := range entries {
		page.Items[i] = entry.Item
	}
	return wire.Result{Body: page, Cache: &wire.Cache{TTL: d.CacheTTL}}, nil
}

// InstructionsFor returns those of r's view, or else the server's.
func (d *Dispatcher) InstructionsFor(r *request.Request) string {
	return cmp.Or(d.Registry.Catalog().View(r.Endpoint.View).Instructions(), d.Instructions)
}

func (d *Dispatcher) discover(r *request.Request) wire.Result {
	body := wire.Marshal(struct {
		Versions     []string       `json:"supportedVersions"`
		Capabilities jsontext.Value `json:"capabilities"`
		Instructions string         `json:"instructions,omitempty"`
	}{d.Versions, jsontext.Value(Capabilities), d.InstructionsFor(r)})
	return wire.Result{Body: wire.Object(body), Cache: &wire.Cache{TTL: d.CacheTTL}}
}
