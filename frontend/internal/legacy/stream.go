package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const (
	// heartbeat is how often a streamed session's state is kept from expiring.
	heartbeat = 30 * time.Second
	// retry is the pause before a stream reads the state again after Redis failed.
	retry = 500 * time.Millisecond
)

var (
	errClosed     = errors.New("the session was closed")
	errAnswerLost = errors.New("an answer may have been lost")
	errReplaced   = errors.New("the session has a newer stream")
)

// stream is the long-lived stream of a session. It belongs to one goroutine.
type stream struct {
	layer   *Layer
	client  wire.Stream
	session *session
	id      string
	// reopened says that the client has named an event of an earlier stream.
	reopened bool
	watch    *listen.Watch
	inbox    *inbox
	// known is the state as last read, which goes back into a Redis that lost it.
	// It is nil until the store has been told of this stream.
	known state
	// due is when to read the state again without being asked.
	due *time.Timer
	// owed counts the answers that are still to come, and heard is the inbox's last sign of life.
	owed  int
	heard time.Time
}

// openStream makes client the session's stream. It must be closed.
func (l *Layer) openStream(ctx context.Context, to call.Sender, client wire.Stream, s *session) (*stream, *wire.Error) {
	watch, refusal := l.Listens.Open(ctx, to, client)
	if refusal != nil {
		return nil, refusal
	}
	st := &stream{layer: l, client: client, session: s, id: rand.Text(), watch: watch, due: time.NewTimer(heartbeat)}
	st.inbox = l.openInbox(ctx, s)
	return st, nil
}

func (st *stream) close(ctx context.Context) {
	st.due.Stop()
	st.inbox.close()
	st.watch.Close()
	ctx, store, s := context.WithoutCancel(ctx), st.layer.Store, st.session
	// If these fail, the state expires, and until then a change waits for this stream in vain.
	if s.EndsWithStream {
		_ = store.save(ctx, s.ID, s.lifetime(), state{closedField: "1"})
		st.layer.dismissQuestions(ctx, s)
	} else if marks, _ := store.load(ctx, s.ID, streamField); marks[streamField] == st.id {
		_ = store.save(ctx, s.ID, s.lifetime(), state{endedField: st.id})
	}
}

// run serves the stream, which must have been loaded, until it ends.
func (st *stream) run(ctx context.Context) {
	for err := error(nil); err == nil; {
		select {
		case <-st.watch.Wake():
			err = st.watch.Deliver()
		case <-st.inbox.wake:
			err = st.readInbox(ctx)
		case <-st.due.C:
			err = st.refresh(ctx)
		case <-st.watch.Done():
			if st.watch.Ended() != nil && st.watch.Deliver() == nil {
				st.finish(ctx)
			}
			return
		}
	}
}

// finish carries the answers that are owed when the frontend ends the stream.
// The replica that owes one may have died, so the wait has a limit.
func (st *stream) finish(ctx context.Context) {
	err := st.readInbox(ctx)
	ctx, cancel := context.WithDeadline(ctx, st.heard.Add(st.layer.CallTimeout))
	defer cancel()
	for err == nil && st.owed > 0 {
		select {
		case <-st.inbox.wake:
			err = st.readInbox(ctx)
		case <-ctx.Done():
			return
		}
	}
}

func (st *stream) readInbox(ctx context.Context) error {
	for message := range st.inbox.take {
		st.heard = time.Now()
		var err error
		switch payload := st.layer.open(st.session, message); {
		case message.Gap && st.owed > 0:
			// Otherwise the client would wait for ever.
			err = errAnswerLost
		case message.Gap:
			err = st.refresh(ctx)
		case len(payload) == 0:
		case payload[0] == forward:
			err = st.client.Send(wire.Encoded(payload[1:]))
		case payload[0] == begun:
			st.owed++
		case payload[0] == finished:
			st.owed = max(st.owed-1, 0)
		case payload[0] == reload:
			// A stream that has been replaced leaves the answer to its successor.
			if err = st.refresh(ctx); !errors.Is(err, errReplaced) {
				_ = st.layer.answer(ctx, st.session, string(payload[1:]), reply{}) // The wait for it is short.
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// refresh reads the session's state, and watches what it asks for. Its error ends the stream.
func (st *stream) refresh(ctx context.Context) error {
	s, first := st.session, st.known == nil
	before, fields, err := st.sync(ctx)
	switch {
	case err != nil:
		st.due.Reset(retry)
		return st.watch.Want(st.known.filter())
	case fields[closedField] != "":
		return errClosed
	case fields[streamField] != st.id:
		return errReplaced
	}
	if st.due.Stop(); s.EndsWithStream {
		st.due.Reset(heartbeat)
	}
	st.known = fields
	filter := fields.filter()
	if err := st.watch.Want(filter); err != nil || !first || s.EndsWithStream {
		return err
	}
	// What changed while the session had no stream was told to nobody. A client
	// that opens its first one has only just listed.
	if before[streamField] == "" && !st.reopened {
		filter = wire.Filter{URIs: filter.URIs}
	}
	return st.watch.Suspect(filter)
}

// sync marks the stream in the store if it is new or the store has lost it, and
// returns the state before and after.
func (st *stream) sync(ctx context.Context) (before, after state, err error) {
	store, s := st.layer.Store, st.session
	if before, err = store.load(ctx, s.ID); err != nil {
		return nil, nil, err
	}
	if st.known != nil && before[streamField] != "" {
		if s.EndsWithStream {
			err = store.save(ctx, s.ID, s.lifetime(), nil)
		}
		return before, before, err
	}
	missing := state{}
	maps.Copy(missing, st.known)
	maps.DeleteFunc(missing, func(name, _ string) bool { return before[name] != "" })
	missing[streamField] = st.id
	if err = store.save(ctx, s.ID, s.lifetime(), missing); err != nil {
		return nil, nil, err
	}
	if before.streaming() && before[streamField] != st.id {
		_ = st.layer.tell(ctx, s, reload, nil) // Otherwise the older stream repeats notifications until it closes.
	}
	after, err = store.load(ctx, s.ID)
	return before, after, err
}
