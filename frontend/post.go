package frontend

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
)

// post serves a POST: a request, a notification, an answer, or a legacy batch.
func (f *Frontend) post(r *http.Request, c *call.Call, responder *wire.Responder) {
	ctx, out := r.Context(), call.NewOutlet(responder, f.budget)
	defer out.Close()
	var batch []byte
	var refusal *wire.Error
	c.Message, batch, refusal = f.read(r, c, &out.Hold)
	if refusal != nil && refusal.Reason == wire.ReasonNoRoom {
		f.refuseUnread(r, c, responder, refusal)
		return
	}
	listens := c.Method == wire.Listen
	if refusal == nil && !c.Endpoint.SSE && (batch != nil || c.IsRequest()) {
		refusal = responder.Accept.Check(listens)
	}
	count := f.tallyOf(c)
	count.Add(1)
	defer count.Add(-1)

	switch {
	case refusal != nil:
	case c.Endpoint.SSE || f.isLegacy(c):
		refusal = f.postLegacy(r, c, batch, out, responder)
	case c.IsRequest() && listens && canDetach(r):
		responder.Header().Set("Connection", "close")
		responder.KeepAlive()
		f.listenDetached(ctx, c, out, responder)
	case c.IsRequest():
		responder.KeepAlive()
		responder.Respond(f.serveModern(ctx, c, out))
	default:
		if c.Method == wire.Cancelled {
			f.cancels.Cancel(ctx, c, "")
		}
		responder.RespondEmpty(http.StatusAccepted)
	}
	if refusal != nil {
		responder.Respond(f.refuse(ctx, c, refusal))
	}
}

func (f *Frontend) postLegacy(r *http.Request, c *call.Call, batch []byte, out *call.Outlet, responder *wire.Responder) *wire.Error {
	if c.Endpoint.SSE {
		return f.legacy.PostMessage(r.Context(), *c, batch, r.URL.Query(), out, responder)
	}
	return f.legacy.Post(r.Context(), *c, batch, out, responder)
}

// buffers hold small bodies until they are decoded. A message keeps nothing of its body.
var buffers = sync.Pool{New: func() any { return new([4 << 10]byte) }}

// read takes room for the body in hold, and is then [Frontend.decode] for it.
func (f *Frontend) read(r *http.Request, c *call.Call, hold *budget.Hold) (_ *wire.Message, batch []byte, _ *wire.Error) {
	buffer := buffers.Get().(*[4 << 10]byte)
	defer buffers.Put(buffer)
	body, refusal := f.readBody(r, hold, buffer[:])
	if refusal != nil {
		return c.Message, nil, refusal
	}
	message, batch, refusal := f.decode(c, body)
	return message, bytes.Clone(batch), refusal
}

func (f *Frontend) readBody(r *http.Request, hold *budget.Hold, buffer []byte) ([]byte, *wire.Error) {
	limits := &f.config.Limits
	if refusal := wire.CheckContentType(r.Header); refusal != nil {
		return nil, refusal
	}
	if r.ContentLength > int64(limits.MaxMessageBytes) {
		return nil, wire.TooLarge(limits.MaxMessageBytes)
	}
	body, err := hold.ReadInto(r.Context(), buffer, budget.Request, r.Body, r.ContentLength, limits.MaxMessageBytes)
	_, overProgramsLimit := errors.AsType[*http.MaxBytesError](err)
	switch {
	case errors.Is(err, budget.ErrNoRoom):
		return nil, wire.NoRoom()
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, wire.InvalidRequest(http.StatusRequestTimeout, "slow_client", "the request did not arrive within %s (read_timeout)", limits.ReadTimeout)
	case overProgramsLimit || len(body) > limits.MaxMessageBytes:
		return nil, wire.TooLarge(limits.MaxMessageBytes)
	case err != nil:
		return nil, wire.InvalidRequest(http.StatusBadRequest, "malformed", "the body was cut short")
	}
	return wire.Trim(body), nil
}
