package frontend

import (
	"context"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// This file holds the steps that HTTP and stdio share between a message's bytes and the dispatcher.

// isLegacy reports whether the legacy layer is to serve a message.
func (f *Frontend) isLegacy(c *call.Call) bool { return f.legacy != nil && c.IsLegacy() }

// decode reads the message of a call that has none yet. What may be a legacy batch it returns undecoded.
func (f *Frontend) decode(c *call.Call, data []byte) (_ *wire.Message, batch []byte, _ *wire.Error) {
	if wire.IsBatch(data) && f.isLegacy(c) {
		return c.Message, data, nil
	}
	defer f.budget.Decoding().Take(len(data))()
	message, refusal := wire.Decode(data, f.config.Limits.MaxJSONDepth)
	return message, nil, refusal
}

// tallyOf returns the count by which the drain waits for a request.
func (f *Frontend) tallyOf(c *call.Call) *tally {
	if c.Method == wire.Listen {
		return &f.streams
	}
	return &f.calls
}

// serveModern serves a request of 2026-07-28. It returns nil if the client gave the request up.
// Outcomes are handled in other functions, to keep its frame small for [Frontend.listen].
func (f *Frontend) serveModern(ctx context.Context, c *call.Call, out *call.Outlet) *wire.Response {
	var refusal *wire.Error
	if c.Terms, refusal = c.ModernTerms(f.description.Versions); refusal != nil {
		return f.refuse(ctx, c, refusal)
	}
	if c.Method == wire.Listen {
		return f.listen(ctx, c, out)
	}
	return f.serveCall(ctx, c, out)
}

func (f *Frontend) serveCall(ctx context.Context, c *call.Call, out *call.Outlet) *wire.Response {
	return f.respond(c, f.dispatcher.Serve(ctx, c, out))
}

func (f *Frontend) respond(c *call.Call, outcome call.Outcome) *wire.Response {
	if outcome.Err == wire.ErrCancelled {
		return nil
	}
	return &wire.Response{ID: c.ID, Result: outcome.Result, Err: outcome.Err, ServerInfo: f.description.ServerInfo}
}

// refuse records a refusal, and returns it as a response.
func (f *Frontend) refuse(ctx context.Context, c *call.Call, refusal *wire.Error) *wire.Response {
	f.observer.Ended(ctx, c, call.Outcome{Err: refusal})
	return &wire.Response{ID: c.ID, Err: refusal}
}
