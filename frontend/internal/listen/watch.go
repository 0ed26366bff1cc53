package listen

import (
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Watch turns the messages of a listener's topics into notifications. It belongs to one goroutine.
type Watch struct {
	// Subscription is put into each notification. It is empty for a legacy client.
	Subscription jsontext.Value

	service  *Service
	to       call.Sender
	stream   wire.Stream
	listener *subscribe.Listener
	// ctx also ends when the frontend ends the watch, and opening does not.
	ctx, opening context.Context
	end          context.CancelCauseFunc
	expiry       *time.Timer

	wanted [catalog.Lists]bool
	// versions are those of the lists that the client knows of.
	versions [catalog.Lists]uint64
	// denied are those of uris that the catalog of the generation checked withholds.
	uris, denied []string
	checked      uint64
}

// Want sets what is watched. Once it has returned nil, no later change is missed.
func (w *Watch) Want(filter wire.Filter) error {
	var topics []string
	for list, wanted := range lists(filter) {
		if wanted {
			topics = append(topics, topic.Catalog, topic.Relist(catalog.List(list).String()))
		}
	}
	for _, uri := range filter.URIs {
		topics = append(topics, topic.Resource(uri))
	}
	err := w.listener.Listen(w.opening, topics...)
	for list := range catalog.Lists {
		if !w.wanted[list] {
			w.versions[list] = w.version(list)
		}
	}
	w.wanted, w.uris, w.checked = lists(filter), filter.URIs, 0
	w.check()
	return err
}

func lists(filter wire.Filter) [catalog.Lists]bool {
	return [catalog.Lists]bool{catalog.Tools: filter.Tools, catalog.Prompts: filter.Prompts, catalog.Resources: filter.Resources}
}

// Wake receives when there may be something to deliver.
func (w *Watch) Wake() <-chan struct{} { return w.listener.Wake() }

// Done is closed when the watch is to be closed.
func (w *Watch) Done() <-chan struct{} { return w.ctx.Done() }

// Ended says why the frontend ended the watch. It is nil if the client did.
func (w *Watch) Ended() error {
	if w.opening.Err() != nil {
		return nil
	}
	return context.Cause(w.ctx)
}

// Deliver sends the waiting changes.
func (w *Watch) Deliver() error {
	var changes []wire.Outgoing
	var relist [catalog.Lists]bool
	for _, message := range w.listener.Take() {
		if uri, ofResource := topic.URI(message.Topic); !ofResource {
			w.noteLists(message.Topic, &relist)
		} else if w.allowed(uri) {
			changes = append(changes, wire.Change{Subscription: w.Subscription, URI: uri})
			if span := w.service.Observer.Delivery(uri, message.Data); span != nil {
				defer span.End()
			}
		}
	}
	for list := range catalog.Lists {
		if relist[list] {
			changes = append(changes, wire.Change{Subscription: w.Subscription, List: list.String()})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	err := w.stream.Send(changes...)
	if err == nil {
		w.service.delivered.Add(uint64(len(changes)))
	}
	return err
}

// Suspect tells a legacy client that the things of a filter may have changed.
func (w *Watch) Suspect(filter wire.Filter) error {
	var changes []wire.Outgoing
	for list, suspect := range lists(filter) {
		if suspect {
			changes = append(changes, wire.Change{List: catalog.List(list).String()})
		}
	}
	for _, uri := range filter.URIs {
		if w.allowed(uri) {
			changes = append(changes, wire.Change{URI: uri})
		}
	}
	return w.stream.Send(changes...)
}

// Close ends the watch.
func (w *Watch) Close() {
	if w.expiry != nil {
		w.expiry.Stop()
	}
	w.end(nil)
	w.listener.Close()
	w.service.remove(w)
}

func (w *Watch) noteLists(name string, relist *[catalog.Lists]bool) {
	for list := range catalog.Lists {
		if version := w.version(list); w.wanted[list] && (version != w.versions[list] || name == topic.Relist(list.String())) {
			w.versions[list], relist[list] = version, true
		}
	}
}

func (w *Watch) version(list catalog.List) uint64 {
	return w.service.Registry.Announced().View(w.to.Endpoint.View).Version(list, w.to.Caller.May)
}

func (w *Watch) allowed(uri string) bool {
	w.check()
	return !slices.Contains(w.denied, uri)
}

// check finds the resources that the caller may no longer hear of. One that has
// no owner just now is not among them: its backend may be back on another replica already.
func (w *Watch) check() {
	snapshot := w.service.Registry.Catalog()
	if snapshot.Generation() == w.checked {
		return
	}
	w.checked, w.denied = snapshot.Generation(), nil
	view := snapshot.View(w.to.Endpoint.View)
	for _, uri := range w.uris {
		if view.Withholds(uri, w.to.Caller.May) {
			w.denied = append(w.denied, uri)
		}
	}
}
