package dispatch

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// bookmarkFormat starts the payload of a cursor that is past the catalog. No URI has the first byte or
	// sorts after it, so a release that asks no backend takes such a cursor for the end of the list.
	bookmarkFormat = "\xff1"
	// cursorPurpose is the one with which package pagination seals the other cursors of the same list.
	cursorPurpose = "cursor"
)

// bookmark is a place in the resources that backends list: before a prefix, or at a backend's cursor inside it.
type bookmark struct {
	Prefix  string `json:"prefix"`
	Backend string `json:"backend,omitzero"`
	Cursor  []byte `json:"cursor,omitzero"`
}

// listResources answers with a page of the catalog's resources, and after the last of those with the ones that backends list.
func (d *Dispatcher) listResources(ctx context.Context, c *call.Call, out *call.Outlet) call.Outcome {
	from, isPastCatalog := d.openBookmark(c)
	outcome := call.Outcome{Result: wire.Result{Body: &wire.Page{Key: lists[c.Method].key}, Cache: &wire.Cache{TTL: d.options.CacheTTL}}}
	if !isPastCatalog {
		outcome = d.answerFromCatalog(c)
	}
	page, _ := outcome.Result.Body.(*wire.Page)
	if outcome.Err != nil || page.Next != "" {
		return outcome
	}
	passedOver, failure := d.fillPage(ctx, c, page, from, out)
	if failure != nil {
		return c.Failed(nil, failure)
	}
	if passedOver != nil {
		outcome.Result.Cache.TTL, outcome.Result.Meta = 0, wire.Marshal(struct {
			Prefixes []string `json:"mcpfront/passedOver"`
		}{passedOver})
	}
	return outcome
}

// fillPage adds what backends list from a bookmark on, and the cursor that follows. It returns the prefixes that could not be listed.
func (d *Dispatcher) fillPage(ctx context.Context, c *call.Call, page *wire.Page, from bookmark, out *call.Outlet) (passedOver []string, _ *wire.Error) {
	now, started := d.options.Live.Current(), time.Now()
	view := now.Catalog.View(c.Endpoint.View)
	for _, prefix := range view.Entries(catalog.Prefix) {
		if prefix.Key < from.Prefix || !c.Caller.May(prefix.Scopes) {
			continue
		}
		at := bookmark{Prefix: prefix.Key, Backend: prefix.Backend}
		if from.Prefix == at.Prefix && from.Backend == at.Backend {
			at.Cursor = from.Cursor
		}
		room := d.options.ListedPageSize - len(page.Items)
		if room <= 0 || time.Since(started) >= contract.ListPatience {
			page.Next = d.sealBookmark(c, at)
			break
		}
		t := &Target{Entry: prefix, Rates: now.Rates, snapshot: now, view: view}
		if refusal := d.admitListing(ctx, c, t, out); refusal != nil && len(page.Items) == 0 {
			return nil, refusal
		} else if refusal != nil {
			// The client gets what has been found, and the refusal with the next page.
			page.Next = d.sealBookmark(c, at)
			break
		}
		listed, failure := d.askForPage(ctx, c, t, &pb.ListResourcesRequest{Prefix: prefix.Declared, Cursor: at.Cursor, Limit: uint32(room)}, out)
		if failure != nil && (ctx.Err() != nil || failure.Reason == wire.ReasonNoRoom) {
			return nil, failure
		} else if failure != nil {
			d.options.Logger.WarnContext(ctx, "a backend's resources are passed over in a list", "backend", prefix.Backend, "prefix", prefix.Key, "error", failure.Message)
			passedOver = append(passedOver, prefix.Key)
			continue
		}
		page.Items = d.appendListed(ctx, page.Items, c, t, listed)
		if at.Cursor = listed.GetNextCursor(); len(at.Cursor) > 0 {
			page.Next = d.sealBookmark(c, at)
			break
		}
	}
	return passedOver, nil
}

// admitListing counts the request for a page as a call to its backend.
func (d *Dispatcher) admitListing(ctx context.Context, c *call.Call, t *Target, out *call.Outlet) *wire.Error {
	if refusal := d.options.Callers.Enter(&out.Place, c.Identity()); refusal != nil {
		return refusal
	}
	return d.options.Limiter.Allow(ctx, t.Rates, ratelimit.Use{Entry: t.Entry, Caller: c.Identity(), Lists: true})
}

// askForPage returns a backend's page. That is empty if the backend has refused this caller.
func (d *Dispatcher) askForPage(ctx context.Context, c *call.Call, t *Target, request *pb.ListResourcesRequest, out *call.Outlet) (*pb.ResourcePage, *wire.Error) {
	hurried := *t.Entry
	hurried.Limit = min(cmp.Or(hurried.Limit, d.options.CallTimeout), contract.ListPatience)
	t.Entry = &hurried
	request.Call, _ = describeCall(c, t) // It refuses only malformed answers, and those are dropped.
	request.Call.InputResponses, request.Call.WantsProgress = nil, false
	// Waiting for a token must not hold the list up for longer than the backend could.
	limited, cancel := context.WithTimeout(ctx, contract.ListPatience)
	defer cancel()
	if failure := vouchFor(limited, c, t, request.GetCall()); failure != nil {
		return nil, failure
	}
	switch reply, failure := d.invoke(ctx, c, t, request, out); {
	case failure != nil:
		return nil, failure
	case reply.Page != nil:
		if err := contract.CheckPage(request, reply.Page); err != nil {
			return nil, wire.Internal("%v", err)
		}
		return reply.Page, nil
	case reply.Event.GetRefusal() != nil:
		return &pb.ResourcePage{}, nil
	case reply.Event.GetFailure() != nil:
		return nil, referTo(t.Entry, reply.Event.GetFailure().GetReference())
	default:
		return nil, wire.Internal("it asked for input, which a list cannot")
	}
}

// appendListed adds those resources of a backend's page that the caller may see.
func (d *Dispatcher) appendListed(ctx context.Context, items []wire.Item, c *call.Call, t *Target, listed *pb.ResourcePage) []wire.Item {
	items, warned := slices.Grow(items, len(listed.GetResources())), false
	for _, resource := range listed.GetResources() {
		item, shown, err := t.view.ListedItem(t.Entry, resource, c.Caller.May)
		if shown {
			items = append(items, item)
		} else if err != nil && !warned {
			warned = true
			d.options.Logger.WarnContext(ctx, "a backend lists invalid resources",
				"backend", t.Entry.Backend, "first", fmt.Sprintf("%.200s", resource.GetUri()), "error", err)
		}
	}
	return items
}

func (d *Dispatcher) sealBookmark(c *call.Call, at bookmark) string {
	return d.options.Keys.SealText(append([]byte(bookmarkFormat), wire.Marshal(at)...), time.Time{}, cursorPurpose, lists[c.Method].name(c), c.Caller.Key)
}

// openBookmark reports false for any other cursor, which the catalog's pager then judges.
func (d *Dispatcher) openBookmark(c *call.Call) (at bookmark, ok bool) {
	if c.BadParams != nil || c.Params.Cursor == "" {
		return at, false
	}
	payload, _ := d.options.Keys.OpenText(c.Params.Cursor, cursorPurpose, lists[c.Method].name(c), c.Caller.Key)
	encoded, ok := strings.CutPrefix(string(payload), bookmarkFormat)
	ok = ok && json.Unmarshal([]byte(encoded), &at) == nil
	return at, ok
}
