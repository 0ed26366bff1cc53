package legacy

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
)

const maxBatch = 100

// batch is a JSON array of messages that has been taken in.
type batch struct {
	// refused answers the messages that could not be read.
	refused  wire.Batch
	requests []tracked
}

// decodeBatch returns the messages of a batch, and for each nil or why it cannot be read.
func (l *Layer) decodeBatch(version string, body []byte) (messages []*wire.Message, faults []*wire.Error, refusal *wire.Error) {
	defer l.Budget.Decoding().Take(len(body))()
	if version != batching {
		// Decode says that this revision has no batches, or that the JSON is broken.
		_, refusal = wire.Decode(body, l.MaxDepth)
		return nil, nil, refusal
	}
	items, refusal := wire.SplitBatch(body, maxBatch, l.MaxDepth)
	if refusal != nil {
		return nil, nil, refusal
	}
	for _, item := range items {
		message, fault := wire.Decode(item, l.MaxDepth-1)
		// A message is judged by itself here, whatever its transport.
		if !(&call.Call{Message: message}).IsLegacy() || message.Method == wire.Initialize {
			return nil, nil, wire.InvalidRequest(http.StatusBadRequest, "malformed", "a batch cannot hold initialize, or a message of revision %s", wire.Version)
		}
		messages, faults = append(messages, message), append(faults, fault)
	}
	return messages, faults, nil
}

// takeBatch takes in the messages of a batch, whose requests must then be served.
// x has no message, and its session has been resumed.
func (l *Layer) takeBatch(ctx context.Context, x exchange, body []byte) (b batch, refusal *wire.Error) {
	messages, faults, refusal := l.decodeBatch(x.Version, body)
	for i, message := range messages {
		member := x
		member.Message = message
		switch {
		case faults[i] != nil:
			l.Observer.Ended(ctx, &member.Call, call.Outcome{Err: faults[i]})
			b.refused = append(b.refused, &wire.Response{ID: member.ID, Err: faults[i]})
		case member.IsRequest():
			member.out = call.NewOutlet(x.out.Stream, l.Budget)
			b.requests = append(b.requests, l.track(ctx, member))
		default:
			_ = l.accept(ctx, member.Call, x.session) // A batch has no place to refuse an answer.
		}
	}
	return b, refusal
}

// serveBatch serves the requests side by side, and returns their responses. A large one
// goes to the client at once, since its room may be what the others are waiting for.
// The small ones keep their room and their place until whole, the outlet of the batch, is closed.
func (l *Layer) serveBatch(b batch, whole *call.Outlet) wire.Batch {
	responses := make(wire.Batch, len(b.requests))
	var running sync.WaitGroup
	for i, request := range b.requests {
		running.Go(func() {
			defer request.out.Close()
			if response := l.serve(request); response != nil && request.out.Hold.HasLarge(budget.Result) {
				l.deliver(request.ctx, whole, wire.BatchPart{Response: response})
			} else {
				responses[i] = response
				whole.Keep(request.out)
			}
		})
	}
	running.Wait()
	return slices.DeleteFunc(slices.Concat(responses, b.refused), func(response *wire.Response) bool { return response == nil })
}
