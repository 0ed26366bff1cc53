package legacy

import (
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// startOnStream starts a request, or else a batch, whose response goes on the
// session's one stream. A request that changes the session is finished before
// startOnStream returns, because the client's later requests depend on it.
func (l *Layer) startOnStream(ctx context.Context, r request, batchBody []byte) *wire.Error {
	if batchBody != nil {
		return l.startBatch(ctx, r, batchBody)
	}
	tracked := l.track(ctx, r)
	r.out.Share()
	switch r.Method {
	case wire.Initialize, wire.SetLevel, wire.Subscribe, wire.Unsubscribe:
		l.serveOnStream(tracked)
	default:
		l.Go(func() { l.serveOnStream(tracked) })
	}
	return nil
}

func (l *Layer) serveOnStream(r cancellable) {
	defer l.endOnStream(r.ctx, r.request)
	if response := l.serve(r); response != nil {
		l.sendResponse(r.ctx, r.out, response)
	}
}

func (l *Layer) startBatch(ctx context.Context, r request, body []byte) *wire.Error {
	r.out.Share()
	b, refusal := l.takeBatch(ctx, r, body)
	if refusal != nil {
		l.endOnStream(ctx, r)
		return refusal
	}
	l.Go(func() {
		defer l.endOnStream(ctx, r)
		if responses := l.serveBatch(b, r.out); len(responses) > 0 {
			l.sendResponse(ctx, r.out, responses)
		}
	})
	return nil
}

// endOnStream releases what startOnStream took, once nothing more is to be sent.
func (l *Layer) endOnStream(ctx context.Context, r request) {
	r.out.Close()
	if c, overSSE := r.out.Stream.(*sseCall); overSSE {
		c.end(ctx)
	}
}

func (l *Layer) sendResponse(ctx context.Context, out *call.Outlet, response wire.Outgoing) {
	defer call.Recover(ctx, l.Logger, nil)
	err := out.Stream.Send(response)
	if err == nil {
		return
	}
	l.Logger.WarnContext(ctx, "a response did not reach its session's stream", "error", err)
	if c, overSSE := out.Stream.(*sseCall); overSSE {
		c.responseLost.Store(true)
	}
}
