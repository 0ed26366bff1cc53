package catalog

import (
	"cmp"
	"errors"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// mayHoldResourcesOf reports whether the view holds a prefix, or has a pattern that picks some of the URIs under it.
func (v *View) mayHoldResourcesOf(prefix *Entry) bool {
	if v.holds(prefix, "") {
		return true
	}
	holds := false
	v.settings.Walk(func(_ string, part *Selector) {
		for _, pattern := range part.Resources {
			// A pattern's own text is a URI that it picks. A star near its start can stand for the rest of the prefix.
			uri := pattern
			if start, rest, starred := strings.Cut(pattern, "*"); starred && strings.HasPrefix(prefix.Key, start) {
				uri = prefix.Key + rest
			}
			holds = holds || strings.HasPrefix(uri, prefix.Key) && v.holds(prefix, uri)
		}
	})
	return holds
}

// ListedItem encodes a resource that a backend has listed under a prefix. It reports false for one that
// this caller could not read from that backend, or that the catalog lists itself. The error says why it is invalid.
func (v *View) ListedItem(prefix *Entry, resource *pb.Resource, may func(scopes []string) bool) (item wire.Item, shown bool, err error) {
	uri := resource.GetUri()
	if !strings.HasPrefix(uri, prefix.Key) {
		return item, false, errors.New("it does not start with the prefix")
	}
	if err := cmp.Or(contract.CheckURI(uri), checkListed(resource.GetName(), resource.GetMeta())); err != nil {
		return item, false, err
	}
	owner, scopes := v.Resolve(uri, may)
	if owner == nil || owner.Backend != prefix.Backend || v.snapshot.byKey[Resource][uri] != nil || !may(scopes) || !may(resource.GetScopes()) {
		return item, false, nil
	}
	return wire.Item{JSON: wire.ResourceEntry(resource)}, true, nil
}
