package legacy

import (
	"context"
	"errors"
	"slices"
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
	// id is localCallID if the stream is on this replica, and empty if it is on one of bus version 1.
	id string
	// responseLost says that sending a response has failed.
	responseLost atomic.Bool
	// stopReminding ends the goroutine that runs remind, and waits for it. It may be called twice.
	stopReminding func()
}

// beginSSECall tells the session's stream of a call, or refuses a call whose
// response could not be delivered. A call that it returns must be ended.
func (l *Layer) beginSSECall(ctx context.Context, s *session) (*sseCall, *wire.Error) {
	c := &sseCall{layer: l, session: s, stopReminding: func() {}}
	if l.holdsStream(s) {
		c.id = localCallID
	}
	if c.id == localCallID || s.BusVersion < callIDVersion {
		if l.tellStream(ctx, s, kindBegun, []byte(c.id)) != nil {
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
	var reminding sync.WaitGroup
	stopped := make(chan struct{})
	reminding.Go(func() { c.remind(ctx, stopped) })
	c.stopReminding = sync.OnceFunc(func() {
		close(stopped)
		reminding.Wait()
	})
	return c, nil
}

// remind repeats that the call is running until stopped is closed. The stream takes silence for the loss of this replica.
func (c *sseCall) remind(ctx context.Context, stopped <-chan struct{}) {
	for {
		select {
		case <-time.After(c.layer.checkInterval()):
			_ = c.layer.tellStream(ctx, c.session, kindBegun, []byte(c.id)) // The stream allows for some to be missed.
		case <-stopped:
			return
		}
	}
}

// end tells the stream that the call has nothing more to send, and whether a response was lost.
func (c *sseCall) end(ctx context.Context) {
	c.stopReminding()
	kind := byte(kindFinished)
	if c.responseLost.Load() {
		kind = kindLost
	}
	_ = c.layer.tellStream(ctx, c.session, kind, []byte(c.id)) // If this fails, the stream finds the call silent.
}

func (c *sseCall) Send(messages ...wire.Outgoing) error {
	if c.id == localCallID {
		// Writing to the client here, with no queue between, lets a slow one slow its own calls down.
		if stream, open := c.layer.sseClients.Load(c.session.ID); open {
			return stream.(wire.Stream).Send(messages...)
		}
		return nil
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
	tell := func(kind byte, body []byte) error {
		if !isResponse(message) || s.BusVersion < lastMessageVersion {
			return l.tellStream(ctx, s, kind, body)
		}
		// A reminder that followed the response would make the stream wait for another.
		c.stopReminding()
		return l.tellStream(ctx, s, kindLast, slices.Concat([]byte(c.id), []byte{kind}, body))
	}
	sendSmall := func(encoded []byte) error { return tell(kindMessage, encoded) }
	if s.BusVersion < callIDVersion {
		return sendSmall(wire.Bytes(message))
	}
	return l.sendAnySize(ctx, s, message, receiver{
		// The stream writes the messages before this one to its client first.
		patience:  l.CallTimeout,
		sendSmall: sendSmall,
		offer:     func(parcel string) error { return tell(kindParcel, []byte(parcel)) },
	})
}

func isResponse(message wire.Outgoing) bool {
	switch message.(type) {
	case *wire.Response, wire.Batch:
		return true
	}
	return false
}
