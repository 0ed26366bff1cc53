package dispatch

import (
	"cmp"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// Find sets r.Entry to what a request names, and checks that the caller may
// use it. It returns the scopes that this took. A method that names nothing passes.
func (d *Dispatcher) Find(r *request.Request) (scopes []string, err *wire.Error) {
	view := d.Registry.Catalog().View(r.Endpoint.View)
	kind, name, member := catalog.Tool, r.Params.Name, "name"
	switch r.Method {
	case wire.CallTool:
	case wire.GetPrompt:
		kind = catalog.Prompt
	case wire.ReadResource, wire.Subscribe:
		kind, name, member = catalog.Resource, r.Params.URI, "uri"
	case wire.Complete:
		if kind, name, err = completed(r); err != nil {
			return nil, err
		}
		member = "ref"
	default:
		return nil, nil
	}
	if name == "" {
		return nil, wire.Malformed("params needs %q", member)
	}
	if kind == catalog.Resource {
		r.Entry, scopes = view.Resolve(name)
	} else if r.Entry = view.Find(kind, name); r.Entry != nil {
		scopes = r.Entry.Scopes
	} else if kind == catalog.Template {
		r.Entry, scopes = view.Resolve(name)
	}
	if r.Entry == nil {
		return nil, wire.NotFound(kind.String(), name)
	}
	if !r.Caller.May(scopes) {
		return nil, r.Guard.Forbidden(r.HTTP, r.Endpoint, scopes)
	}
	return scopes, nil
}

func completed(r *request.Request) (catalog.Kind, string, *wire.Error) {
	switch ref := r.Params.Ref; {
	case ref == nil || r.Params.Argument == nil:
		return 0, "", cmp.Or(r.BadParams, wire.Malformed(`params needs "ref" and "argument"`))
	case ref.Type == "ref/prompt":
		return catalog.Prompt, ref.Name, nil
	case ref.Type == "ref/resource":
		return catalog.Template, ref.URI, nil
	default:
		return 0, "", wire.Malformed(`params.ref.type must be "ref/prompt" or "ref/resource"`)
	}
}
