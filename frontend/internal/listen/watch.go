package listen

import (
	"context"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/task"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

// Watch turns the hub's messages into notifications on one client's stream: that of
// a subscriptions/listen, or of a legacy session. Its methods must not be called
// concurrently, but may be called from different goroutines, as those of a detached listener are.
type Watch struct {
	service *Service
	// to is the sender that opened the stream. Of its headers it has only the credentials.
	to       call.Sender
	stream   wire.Stream
	listener *subscribe.Listener
	// requestID is that of the subscriptions/listen, which each notification names. It is empty for a legacy client.
	requestID jsontext.Value

	// request ends when the client closes or cancels the stream.
	request context.Context
	// lifetime ends with request, and also when the frontend calls end.
	lifetime context.Context
	end      context.CancelCauseFunc
	// expiry ends the watch when the caller's token expires. It is nil if that never happens.
	expiry *time.Timer

	wantedLists [catalog.Lists]bool
	// toldVersions has the version of each list as of its last notification, or of when the client first asked for it.
	toldVersions [catalog.Lists]uint64
	wantedURIs   []string
	// withheld has the wanted URIs that the caller may no longer see. It was worked
	// out from the catalog whose generation is withheldAt, which is zero after Want.
	withheld   map[string]bool
	withheldAt uint64
	// tasks is nil unless the client follows any.
	tasks *followedTasks
}

// Acknowledge starts to watch for a subscriptions/listen, and tells the client once no later change can be missed.
func (w *Watch) Acknowledge(requestID jsontext.Value, filter wire.Filter) *wire.Error {
	w.requestID = requestID
	if w.Want(filter) != nil {
		return wire.ErrCancelled
	}
	if err := w.listener.Refused(); err != nil {
		refusal := wire.Unavailable("subscription_refused", "Redis refuses a new subscription, as it does when it is full; try again")
		refusal.Detail = err.Error()
		return refusal
	}
	if w.stream.Send(wire.Acknowledged{Subscription: requestID, Accepted: filter}) != nil {
		return wire.ErrCancelled
	}
	// A task may have changed, or ended, since its client last saw it.
	for _, id := range filter.TaskIDs {
		w.tellOfTask(id)
	}
	return nil
}

// Want replaces what is watched. Once it has returned nil, no later change is
// missed. It fails only when the client has closed or cancelled the stream.
func (w *Watch) Want(filter wire.Filter) error {
	var topics []string
	for list, wanted := range listsOf(filter) {
		if wanted {
			topics = append(topics, topic.Catalog, topic.Relist(catalog.List(list).String()))
		}
	}
	for _, uri := range filter.URIs {
		topics = append(topics, topic.Resource(uri))
	}
	for _, id := range filter.TaskIDs {
		topics = append(topics, task.Topic(id))
	}
	err := w.listener.Listen(w.request, topics...)
	for list := range catalog.Lists {
		if !w.wantedLists[list] {
			w.toldVersions[list] = w.announcedVersion(list)
		}
	}
	w.wantedLists, w.wantedURIs, w.withheldAt = listsOf(filter), filter.URIs, 0
	w.updateWithheld()
	return err
}

func listsOf(filter wire.Filter) [catalog.Lists]bool {
	return [catalog.Lists]bool{catalog.Tools: filter.Tools, catalog.Prompts: filter.Prompts, catalog.Resources: filter.Resources}
}

// Wake receives when there may be something to deliver.
func (w *Watch) Wake() <-chan struct{} { return w.listener.Wake() }

// Interrupt has interrupt called whenever Wake would receive, and when Done is closed. It is for
// a listener that has no goroutine waiting on those. interrupt must be safe for concurrent use, and must not block.
func (w *Watch) Interrupt(interrupt func()) {
	w.listener.OnWake(interrupt)
	context.AfterFunc(w.lifetime, interrupt)
}

// Done is closed when the watch is to be closed.
func (w *Watch) Done() <-chan struct{} { return w.lifetime.Done() }

// Ended returns the cause with which the frontend ended the watch. It returns nil if the client ended it.
func (w *Watch) Ended() error {
	if w.request.Err() != nil {
		return nil
	}
	return context.Cause(w.lifetime)
}

// Deliver writes a notification for each change that is waiting.
func (w *Watch) Deliver() error {
	var changes []wire.Outgoing
	var relist [catalog.Lists]bool
	for _, message := range w.listener.Take() {
		if id := w.tasks.idOf(message.Topic); id != "" {
			w.tellOfTask(id)
		} else if uri, ofResource := topic.URI(message.Topic); !ofResource {
			w.markChangedLists(message.Topic, &relist)
		} else if w.allowed(uri) {
			changes = append(changes, wire.Change{Subscription: w.requestID, URI: uri})
		}
	}
	for list := range catalog.Lists {
		if relist[list] {
			changes = append(changes, wire.Change{Subscription: w.requestID, List: list.String()})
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

// Suspect sends a notification for every list and URI of a filter. It is for a legacy
// client whose session had no stream for a while, and so may have missed any change.
func (w *Watch) Suspect(filter wire.Filter) error {
	var changes []wire.Outgoing
	for list, suspect := range listsOf(filter) {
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

// Close leaves the watch's topics, and frees its place under the limits.
func (w *Watch) Close() {
	if w.expiry != nil {
		w.expiry.Stop()
	}
	w.tasks.stopRetries()
	w.end(nil)
	w.listener.Close()
	w.service.remove(w)
}

// markChangedLists sets relist for each wanted list that has changed since the client
// was last told, or that the topic with this name tells all listeners to fetch again.
func (w *Watch) markChangedLists(name string, relist *[catalog.Lists]bool) {
	for list := range catalog.Lists {
		version := w.announcedVersion(list)
		if w.wantedLists[list] && (version != w.toldVersions[list] || name == topic.Relist(list.String())) {
			w.toldVersions[list], relist[list] = version, true
		}
	}
}

// announcedVersion identifies a list's content as this caller sees it, in the latest catalog that listeners are to know of.
func (w *Watch) announcedVersion(list catalog.List) uint64 {
	return w.service.Live.Announced().View(w.to.Endpoint.View).Version(list, w.to.Caller.May)
}

func (w *Watch) allowed(uri string) bool {
	w.updateWithheld()
	return !w.withheld[uri]
}

// updateWithheld works out w.withheld again if the catalog has changed. A URI that no backend
// offers just now is not withheld, because its backend may already be back on another replica.
func (w *Watch) updateWithheld() {
	snapshot := w.service.Live.Catalog()
	if snapshot.Generation() == w.withheldAt {
		return
	}
	w.withheldAt, w.withheld = snapshot.Generation(), nil
	view := snapshot.View(w.to.Endpoint.View)
	for _, uri := range w.wantedURIs {
		if view.Withholds(uri, w.to.Caller.May) {
			if w.withheld == nil {
				w.withheld = map[string]bool{}
			}
			w.withheld[uri] = true
		}
	}
}
