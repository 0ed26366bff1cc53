package legacy

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/listen"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// missedReminders is the number of check intervals for which a call on another replica may be silent.
const missedReminders = 3

// errResponseLost ends a stream, which is the only way to keep its client from waiting for ever.
var errResponseLost = errors.New("a response may have been lost")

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
	// due fires when it is time for [stream.checkCalls] and [stream.checkState].
	due  *time.Timer
	owed owedResponses
	// lastMessage is when the stream last took a message from its inbox.
	lastMessage time.Time
}

// openStream makes client the session's stream. It must be closed.
func (l *Layer) openStream(ctx context.Context, to call.Sender, client wire.Stream, s *session) (*stream, *wire.Error) {
	watch, refusal := l.Listens.Open(ctx, to, client)
	if refusal != nil {
		return nil, refusal
	}
	return &stream{
		layer: l, client: client, session: s, id: rand.Text(),
		watch: watch, inbox: l.openInbox(ctx, s), due: time.NewTimer(l.checkInterval()),
	}, nil
}

func (st *stream) close(ctx context.Context) {
	st.due.Stop()
	st.inbox.close()
	st.watch.Close()
	ctx = context.WithoutCancel(ctx)
	st.detach(ctx)
	if st.session.EndsWithStream {
		st.layer.announceGone(ctx, st.session)
	}
}

// run serves the stream until it ends. [stream.refresh] must have been called first.
func (st *stream) run(ctx context.Context) {
	for err := error(nil); err == nil; {
		select {
		case <-st.watch.Wake():
			err = st.watch.Deliver()
		case <-st.inbox.wake:
			err = st.readInbox(ctx)
		case <-st.due.C:
			if err = st.checkCalls(ctx); err == nil {
				err = st.checkState(ctx)
			}
		case <-st.watch.Done():
			if st.watch.Ended() != nil && st.watch.Deliver() == nil {
				st.carryLastResponses(ctx)
			}
			return
		}
	}
}

// checkCalls returns errResponseLost if a replica that owes a response has died, or cannot reach Redis.
func (st *stream) checkCalls(ctx context.Context) error {
	// The time is taken first, because reading the inbox can mean waiting for a slow client.
	limit := time.Now().Add(-missedReminders * st.layer.checkInterval())
	if err := st.readInbox(ctx); err != nil || !st.owed.silentSince(limit) {
		return err
	}
	return errResponseLost
}

// carryLastResponses waits for the responses that are owed when the frontend ends
// the stream. The replica that owes one may have died, so the wait has a limit.
func (st *stream) carryLastResponses(ctx context.Context) {
	err := st.readInbox(ctx)
	ctx, cancel := context.WithDeadline(ctx, st.lastMessage.Add(st.layer.CallTimeout))
	defer cancel()
	for err == nil && st.owed.pending() {
		select {
		case <-st.inbox.wake:
			err = st.readInbox(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// readInbox handles the waiting messages. Its error ends the stream.
func (st *stream) readInbox(ctx context.Context) (err error) {
	for message := range st.inbox.all {
		st.lastMessage = time.Now()
		switch {
		case !message.Gap:
			err = st.handle(ctx, message.Data[0], message.Data[1:])
		case st.owed.overBus():
			err = errResponseLost
		default:
			err = st.refresh(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (st *stream) handle(ctx context.Context, kind byte, body []byte) (err error) {
	switch kind {
	case kindMessage:
		err = st.client.Send(wire.Encoded(body))
	case kindParcel:
		// Only an HTTP+SSE stream is sent parcels. It writes each piece as it comes. If it had to fit the whole
		// message into max_bytes_in_flight, two replicas that are full of responses for each other would deadlock.
		if responder, overHTTP := st.client.(*wire.Responder); overHTTP {
			err = responder.SendFrom(func(out io.Writer) error {
				return st.layer.receiveParcel(ctx, st.session, string(body), out)
			})
		}
	case kindBegun:
		st.owed.begin(string(body))
	case kindFinished:
		st.owed.finish(string(body))
	case kindLast:
		if len(body) > replyIDLength {
			st.owed.finish(string(body[:replyIDLength]))
			err = st.handle(ctx, body[replyIDLength], body[replyIDLength+1:])
		}
	case kindLost:
		err = errResponseLost
	case kindReload:
		// A stream that has been replaced leaves the reply to its successor.
		if err = st.refresh(ctx); !errors.Is(err, errReplaced) {
			_ = st.layer.sendReply(ctx, st.session, string(body), reply{}) // If this fails, the sender soon stops waiting.
		}
	}
	return err
}
