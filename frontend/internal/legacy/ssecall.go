package legacy

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

var errStreamUnreachable = wire.Unavailable("stream_unreachable",
	"the replica that holds this session's stream does not answer; the request did not run")

// sseCall is the way from the replica that took an HTTP+SSE client's POST to that
// client's stream. It is a [wire.Stream]. It also keeps the stream informed that a
// response is owed, so that the stream can end rather than let its client wait for ever.
type sseCall struct {
	layer   *Layer
	session *session
	// id is empty if the stream is on this replica, or on one of bus version 1.
	id string
	// responseLost says that sending a response has failed.
	responseLost atomic.Bool
	// reminding owns the goroutine that runs remind until ended is closed.
	reminding sync.WaitGroup
	ended     chan struct{}
}

// beginSSECall tells the session's stream of a call, or refuses a call whose
// response could not be delivered. A call that it returns must be ended.
func (l *Layer) beginSSECall(ctx context.Context, s *session) (*sseCall, *wire.Error) {
	c := &sseCall{layer: l, session: s, ended: make(chan struct{})}
	if l.holdsStream(s) || s.BusVersion < busVersion {
		if l.tellStream(ctx, s, kindBegun, nil) != nil {
			return nil, errStoreDown
		}
		return c, nil
	}
	// Redis accepts a message even while the stream's replica is not subscribed. Without the
	// confirmation, a whole call could fall into such a gap, and the stream would never know.
	c.id = newReplyID()
	if err := l.confirmWithStream(ctx, s, kindBegun, c.id); err != nil {
		c.end(ctx)
		if errors.Is(err, errUnconfirmed) {
			return nil, errStreamUnreachable
		}
		return nil, errStoreDown
	}
	c.reminding.Go(func() { c.remind(ctx) })
	return c, nil
}

// remind repeats that the call is running until it ends. The stream takes silence for the loss of this replica.
func (c *sseCall) remind(ctx context.Context) {
	for {
		select {
		case <-time.After(c.layer.checkInterval()):
			_ = c.layer.tellStream(ctx, c.session, kindBegun, []byte(c.id)) // The stream allows for some to be missed.
		case <-c.ended:
			return
		}
	}
}

// end tells the stream that the call has nothing more to send, and whether a response was lost.
func (c *sseCall) end(ctx context.Context) {
	close(c.ended)
	c.reminding.Wait()
	kind := byte(kindFinished)
	if c.responseLost.Load() {
		kind = kindLost
	}
	_ = c.layer.tellStream(ctx, c.session, kind, []byte(c.id)) // If this fails, the stream finds the call silent.
}

func (c *sseCall) Send(messages ...wire.Outgoing) error {
	// Writing to the client here, with no queue between, lets a slow one slow its own calls down.
	if stream, here := c.layer.sseClients.Load(c.session.ID); here {
		return stream.(wire.Stream).Send(messages...)
	}
	for _, message := range messages {
		if err := c.forward(context.Background(), message); err != nil {
			return err
		}
	}
	return nil
}

// forward sends a message to the replica that holds the stream.
func (c *sseCall) forward(ctx context.Context, message wire.Outgoing) error {
	l, s := c.layer, c.session
	sendSmall := func(encoded []byte) error { return l.tellStream(ctx, s, kindMessage, encoded) }
	switch {
	case s.BusVersion < busVersion:
		return sendSmall(wire.Bytes(message))
	case c.id == "":
		// The stream was on this replica, and has closed.
		return nil
	}
	return l.sendAnySize(ctx, s, message, receiver{
		// The stream writes the messages before this one to its client first.
		patience:  l.CallTimeout,
		sendSmall: sendSmall,
		offer:     func(parcel string) error { return l.tellStream(ctx, s, kindParcel, []byte(parcel)) },
	})
}
