package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// heartbeat is how often a streamed session's state is kept from expiring.
	heartbeat = 30 * time.Second
	// retry is the pause before a stream reads the state again after Redis failed.
	retry = 500 * time.Millisecond
)

var errSuperseded = errors.New("the session was closed, or has a newer stream")

// stream is the long-lived stream of a session. It belongs to one goroutine.
type stream struct {
	layer   *Layer
	request *request.Request
	session *session
	id      string
	watch   *listen.Watch
	inbox   *subscribe.Listener
	// known is the state as last read, which goes back into a Redis that lost it.
	known state
	// marked says that the store has been told of this stream.
	marked bool
	// due is when to read the state again without being asked.
	due *time.Timer
}

// openStream makes r's stream the session's. It must be closed.
func (l *Layer) openStream(ctx context.Context, r *request.Request, s *session) (*stream, *wire.Error) {
	watch, refusal := l.Dispatcher.Listens.Open(ctx, r)
	if refusal != nil {
		return nil, refusal
	}
	st := &stream{layer: l, request: r, session: s, id: rand.Text(), watch: watch, known: state{}, due: time.NewTimer(heartbeat)}
	st.inbox = l.Hub.NewQueue(2 * l.Dispatcher.MaxMessageBytes)
	_ = st.inbox.Listen(ctx, sessionTopic(s)) // It fails only when ctx ends, which run notices.
	return st, nil
}

func (st *stream) close(ctx context.Context) {
	st.due.Stop()
	st.inbox.Close()
	st.watch.Close()
	ctx, store := context.WithoutCancel(ctx), st.layer.Store
	// If these fail, the state expires, and until then a change waits for this stream in vain.
	if st.session.Streamed {
		_ = store.save(ctx, st.session.ID, st.session.lifetime(), state{closedField: "1", streamField: ""})
	} else if marks, _ := store.load(ctx, st.session.ID, streamField); marks[streamField] == st.id {
		_ = store.save(ctx, st.session.ID, st.session.lifetime(), state{streamField: "", hadStreamField: "1"})
	}
}

// run serves the stream, which must have been loaded, until it ends.
func (st *stream) run(ctx context.Context) {
	for {
		var err error
		select {
		case <-st.watch.Wake():
			err = st.watch.Deliver()
		case <-st.inbox.Wake():
			err = st.readInbox(ctx)
		case <-st.due.C:
			err = st.load(ctx)
		case <-st.watch.Done():
			if st.watch.Ended() != nil && st.readInbox(ctx) == nil {
				_ = st.watch.Deliver() // It ends either way.
			}
			return
		}
		if err != nil {
			return
		}
	}
}

func (st *stream) readInbox(ctx context.Context) error {
	for _, message := range st.inbox.Take() {
		var err error
		switch payload := st.layer.open(st.session, message); {
		case message.Gap:
			err = st.load(ctx)
		case len(payload) == 0:
		case payload[0] == forward:
			err = st.request.Stream.Send(wire.Encoded(payload[1:]))
		case payload[0] == reload:
			err = st.load(ctx)
			st.layer.answer(ctx, st.session, string(payload[1:]), reply{})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// load reads the session's state, and watches what it asks for. Its error ends the stream.
func (st *stream) load(ctx context.Context) error {
	first := !st.marked
	previous, fields, err := st.exchangeState(ctx)
	if err != nil {
		st.due.Reset(retry)
		return st.watch.Want(st.known.filter())
	}
	if st.due.Stop(); st.session.Streamed {
		st.due.Reset(heartbeat)
	}
	if fields[closedField] != "" || fields[streamField] != st.id {
		return errSuperseded
	}
	st.known = fields
	filter := fields.filter()
	if err := st.watch.Want(filter); err != nil || !first || st.session.Streamed {
		return err
	}
	// What changed while the session had no stream was told to nobody.
	if previous[streamField]+previous[hadStreamField] == "" {
		filter = wire.Filter{URIs: filter.URIs}
	}
	return st.watch.Suspect(filter)
}

// exchangeState marks the stream in the store if need be, and returns the state before and after.
func (st *stream) exchangeState(ctx context.Context) (previous, fields state, err error) {
	store, s := st.layer.Store, st.session
	if previous, err = store.load(ctx, s.ID); err != nil {
		return nil, nil, err
	}
	missing := state{streamField: st.id}
	if st.marked && previous[streamField]+previous[hadStreamField]+previous[closedField] != "" {
		if !s.Streamed {
			return previous, previous, nil
		}
		missing = nil
	}
	for name, value := range st.known {
		if missing != nil && previous[name] == "" {
			missing[name] = value
		}
	}
	if err = store.save(ctx, s.ID, s.lifetime(), missing); err != nil {
		return nil, nil, err
	}
	if previous[streamField] != "" && previous[streamField] != st.id {
		_ = st.layer.tell(ctx, s, reload, nil) // Otherwise the older stream repeats notifications until it closes.
	}
	st.marked = true
	fields, err = store.load(ctx, s.ID)
	return previous, fields, err
}

// filter is what a session hears of: all lists, and the resources that it subscribed to.
func (s state) filter() wire.Filter {
	filter := wire.Filter{Tools: true, Prompts: true, Resources: true}
	for name := range s {
		if uri, subscribed := strings.CutPrefix(name, subscribedField); subscribed {
			filter.URIs = append(filter.URIs, uri)
		}
	}
	return filter
}
