package legacy

import (
	"context"
	"crypto/rand"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// Pipe is the session of a client on stdio. Its methods must not be called concurrently.
type Pipe struct {
	layer   *Layer
	session *session
	// gone is closed when the input has ended.
	gone      chan struct{}
	opened    bool
	streaming sync.WaitGroup
}

// NewPipe returns a session that is silent until its client has sent initialize.
func (l *Layer) NewPipe() *Pipe {
	// No other replica serves this session, so its state stays out of Redis.
	options := l.Options
	options.Store = NewStore(nil, "", nil)
	return &Pipe{layer: New(options), session: &session{ID: rand.Text(), EndsWithStream: true}, gone: make(chan struct{})}
}

// Take handles a message, or else a batch. ctx must last as long as the connection.
func (p *Pipe) Take(ctx context.Context, c call.Call, batch []byte, out *call.Outlet) (refusal *wire.Error) {
	if batch == nil && !c.IsRequest() {
		_ = p.layer.takeOneWay(ctx, c, p.session) // Such a message gets no response.
		return nil
	}
	s := *p.session
	if c.Terms, refusal = p.layer.resume(ctx, c.Sender, &s); refusal != nil {
		return refusal
	}
	refusal = p.layer.startOnStream(ctx, request{c, out, &s, p.gone}, batch)
	if c.Method != wire.Initialize || p.opened {
		return refusal
	}
	// The stream opens only now, so that no notification precedes the response to initialize.
	p.opened, p.session.Negotiated = true, s.Negotiated
	st, refusal := p.layer.openStream(ctx, c.Sender, out.Stream, p.session)
	if refusal != nil {
		return refusal
	}
	loaded := st.refresh(ctx) == nil
	p.streaming.Go(func() {
		defer st.close(ctx)
		if loaded {
			st.run(ctx)
		}
	})
	return nil
}

// EndInput fails the calls that wait for the client's answer.
func (p *Pipe) EndInput() { close(p.gone) }

// Wait returns once the session's stream has ended, which happens when the frontend ends its listeners.
func (p *Pipe) Wait() { p.streaming.Wait() }
