package legacy

import (
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// start takes a request of a streamed session, or with x.Message nil the batch
// in body. It waits only for a request on which later ones depend. It calls
// done once nothing more is to be sent, also after a refusal.
func (l *Layer) start(ctx context.Context, x exchange, body []byte, done func()) *wire.Error {
	if x.Message == nil {
		return l.startBatch(ctx, x, body, done)
	}
	serve := l.prepare(ctx, x)
	run := func() {
		defer done()
		if response := serve(); response != nil {
			l.deliver(ctx, x, response)
		}
	}
	switch x.Method {
	case wire.Initialize, wire.SetLevel, wire.Subscribe, wire.Unsubscribe:
		run()
	default:
		l.Go(run)
	}
	return nil
}

func (l *Layer) startBatch(ctx context.Context, x exchange, body []byte, done func()) *wire.Error {
	serve, refusal := l.prepareBatch(ctx, x, body)
	if refusal != nil {
		done()
		return refusal
	}
	l.Go(func() {
		defer done()
		if batch := serve(); len(batch) > 0 {
			l.deliver(ctx, x, batch)
		}
	})
	return nil
}

func (l *Layer) deliver(ctx context.Context, x exchange, answer wire.Outgoing) {
	if err := x.Stream.Send(answer); err != nil {
		l.Dispatcher.Logger.WarnContext(ctx, "an answer did not reach its session's stream", "error", err)
	}
}
