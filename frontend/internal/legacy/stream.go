package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

var errAnswerLost = errors.New("an answer may have been lost")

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
	// known is the session's state as last read, which the stream puts back if the
	// store loses it. It is nil until the store names this stream.
	known state
	// stale says that the last attempt to read the state failed.
	stale bool
	// due fires when it is time for [stream.check].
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
	st := &stream{layer: l, client: client, session: s, id: rand.Text(), watch: watch, due: time.NewTimer(l.checkInterval())}
	st.inbox = l.openInbox(ctx, s)
	return st, nil
}

func (st *stream) close(ctx context.Context) {
	st.due.Stop()
	st.inbox.close()
	st.watch.Close()
	ctx = context.WithoutCancel(ctx)
	st.detach(ctx)
	if st.session.EndsWithStream {
		st.layer.dismissQuestions(ctx, st.session)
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
			err = st.check(ctx)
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
		case payload[0] == kindReload:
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
