package legacy

import (
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// start takes a request of a streamed session, or else a batch, and sends the answer
// on the session's stream. It waits only for a request on which later ones depend.
func (l *Layer) start(ctx context.Context, x exchange, batchBody []byte) *wire.Error {
	if batchBody != nil {
		return l.startBatch(ctx, x, batchBody)
	}
	request := l.track(ctx, x)
	x.out.Share()
	switch x.Method {
	case wire.Initialize, wire.SetLevel, wire.Subscribe, wire.Unsubscribe:
		l.serveOnStream(request)
	default:
		l.Go(func() { l.serveOnStream(request) })
	}
	return nil
}

func (l *Layer) serveOnStream(request tracked) {
	defer l.settle(request.ctx, request.exchange)
	if response := l.serve(request); response != nil {
		l.deliver(request.ctx, request.out, response)
	}
}

func (l *Layer) startBatch(ctx context.Context, x exchange, body []byte) *wire.Error {
	x.out.Share()
	b, refusal := l.takeBatch(ctx, x, body)
	if refusal != nil {
		l.settle(ctx, x)
		return refusal
	}
	l.Go(func() {
		defer l.settle(ctx, x)
		if responses := l.serveBatch(b, x.out); len(responses) > 0 {
			l.deliver(ctx, x.out, responses)
		}
	})
	return nil
}

// settle ends what start began, once nothing more is to be sent.
func (l *Layer) settle(ctx context.Context, x exchange) {
	x.out.Close()
	if x.Endpoint.SSE {
		_ = l.tell(ctx, x.session, finished, nil) // The stream's wait for it has a limit.
	}
}

func (l *Layer) deliver(ctx context.Context, out *call.Outlet, answer wire.Outgoing) {
	defer call.Recover(ctx, l.Logger, nil)
	if err := out.Stream.Send(answer); err != nil {
		l.Logger.WarnContext(ctx, "an answer did not reach its session's stream", "error", err)
	}
}
