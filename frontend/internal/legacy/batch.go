package legacy

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const maxBatch = 100

// prepareBatch is [Layer.prepare] for a JSON array. x has no message, and its
// session has been resumed.
func (l *Layer) prepareBatch(ctx context.Context, x exchange, body []byte) (serve func() wire.Batch, refusal *wire.Error) {
	var items []jsontext.Value
	if x.Version != batching || json.Unmarshal(body, &items) != nil {
		// Decode has the words for both.
		_, refusal = wire.Decode(body, l.MaxDepth)
		return nil, refusal
	}
	if len(items) == 0 || len(items) > maxBatch {
		return nil, wire.InvalidRequest(http.StatusBadRequest, "malformed", "a batch holds 1 to %d messages", maxBatch)
	}
	messages, faults := make([]*wire.Message, len(items)), make([]*wire.Error, len(items))
	for i, item := range items {
		messages[i], faults[i] = wire.Decode(item, l.MaxDepth-1)
		if messages[i].IsModern("") || messages[i].Method == wire.Initialize {
			return nil, wire.InvalidRequest(http.StatusBadRequest, "malformed", "a batch cannot hold initialize, or a message of revision %s", wire.Version)
		}
	}
	batch, pending := make(wire.Batch, len(items)), map[int]func() *wire.Response{}
	for i, message := range messages {
		r := *x.Request
		r.Message = message
		switch {
		case faults[i] != nil:
			l.Dispatcher.Observer.Refused(ctx, &r, faults[i])
			batch[i] = &wire.Response{ID: message.ID, Err: faults[i]}
		case message.IsRequest():
			pending[i] = l.prepare(ctx, exchange{&r, x.session, x.gone})
		default:
			_ = l.accept(ctx, &r, x.session) // A batch has no place to refuse an answer.
		}
	}
	return func() wire.Batch {
		var running sync.WaitGroup
		for i, serve := range pending {
			running.Go(func() { batch[i] = serve() })
		}
		running.Wait()
		return slices.DeleteFunc(batch, func(response *wire.Response) bool { return response == nil })
	}, nil
}
