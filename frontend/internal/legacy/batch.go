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

// batch holds what is left to do for a JSON array of messages, once its
// notifications and answers have been handled.
type batch struct {
	// refused holds an error response for each message that could not be read.
	refused  wire.Batch
	requests []cancellable
}

// decodeBatch returns the messages of a batch. faults[i] says why messages[i]
// cannot be read, or is nil. A refusal applies to the whole batch.
func (l *Layer) decodeBatch(version string, body []byte) (messages []*wire.Message, faults []*wire.Error, refusal *wire.Error) {
	defer l.Budget.Decoding().Take(len(body))()
	if version != batchRevision {
		// wire.Decode refuses every array. Its error tells broken JSON from a batch in the wrong revision.
		_, refusal = wire.Decode(body, l.MaxDepth)
		return nil, nil, refusal
	}
	items, refusal := wire.SplitBatch(body, maxBatch, l.MaxDepth)
	if refusal != nil {
		return nil, nil, refusal
	}
	for _, item := range items {
		message, fault := wire.Decode(item, l.MaxDepth-1)
		// The call is built without headers, so only the message's own _meta decides its revision.
		if !(&call.Call{Message: message}).IsLegacy() || message.Method == wire.Initialize {
			return nil, nil, wire.InvalidRequest(http.StatusBadRequest, "malformed",
				"a batch cannot hold initialize, or a message of revision %s", wire.Version)
		}
		messages, faults = append(messages, message), append(faults, fault)
	}
	return messages, faults, nil
}

// takeBatch handles a batch's notifications and answers, and returns the rest,
// which must be passed to serveBatch. r supplies the sender and the session.
func (l *Layer) takeBatch(ctx context.Context, r request, body []byte) (b batch, refusal *wire.Error) {
	messages, faults, refusal := l.decodeBatch(r.Version, body)
	for i, message := range messages {
		member := r
		member.Message = message
		switch {
		case faults[i] != nil:
			l.Observer.Ended(ctx, &member.Call, call.Outcome{Err: faults[i]})
			b.refused = append(b.refused, &wire.Response{ID: member.ID, Err: faults[i]})
		case member.IsRequest():
			member.out = call.NewOutlet(r.out.Stream, l.Budget)
			b.requests = append(b.requests, l.track(ctx, member))
		default:
			// The response to a batch cannot report that an answer was not passed on.
			_ = l.takeOneWay(ctx, member.Call, r.session)
		}
	}
	return b, refusal
}

// serveBatch serves the requests concurrently, and returns their small responses,
// which count towards the limits on bytes and calls in flight until batchOut is closed.
// A large response is sent at once instead, because the others may be waiting for the
// bytes that it holds.
func (l *Layer) serveBatch(b batch, batchOut *call.Outlet) wire.Batch {
	responses := make(wire.Batch, len(b.requests))
	var running sync.WaitGroup
	for i, r := range b.requests {
		running.Go(func() {
			defer r.out.Close()
			if response := l.serve(r); response != nil && r.out.Hold.HasLarge(budget.Result) {
				l.sendResponse(r.ctx, batchOut, wire.BatchPart{Response: response})
			} else {
				responses[i] = response
				batchOut.Keep(r.out)
			}
		})
	}
	running.Wait()
	return slices.DeleteFunc(slices.Concat(responses, b.refused), func(response *wire.Response) bool { return response == nil })
}
