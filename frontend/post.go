package frontend

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"os"
	"sync"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const maxPooledBytes = 64 << 10

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// post serves a POST. mayBeLegacy is what its headers say.
func (f *Frontend) post(ctx context.Context, w http.ResponseWriter, r *request.Request, out *wire.Responder, mayBeLegacy bool) *wire.Error {
	batch, refusal := f.read(w, r, mayBeLegacy)
	if refusal != nil {
		return refusal
	}
	listens := batch == nil && r.Method == wire.Listen
	if !r.Endpoint.SSE && (batch != nil || r.IsRequest()) {
		if refusal := out.Accept.Check(listens); refusal != nil {
			return refusal
		}
	}
	count := &f.calls
	if listens {
		count = &f.streams
	}
	count.Add(1)
	defer count.Add(-1)

	switch {
	case r.Endpoint.SSE:
		return f.legacy.PostMessage(ctx, r, batch, out)
	case batch != nil:
		return f.legacy.PostBatch(ctx, r, batch, out)
	case mayBeLegacy && !r.IsModern(""):
		return f.legacy.Post(ctx, r, out)
	case r.IsRequest():
		out.KeepAlive()
		if response := f.dispatcher.Serve(ctx, r); response != nil {
			out.Respond(response)
			r.Loan.Return()
		} else {
			out.Abandon()
		}
		return nil
	case r.Method == wire.Cancelled:
		f.dispatcher.Cancels.Cancel(ctx, r, "")
	}
	out.RespondEmpty(http.StatusAccepted)
	return nil
}

// read decodes the body into r.Message, or returns it if it may be a legacy batch.
func (f *Frontend) read(w http.ResponseWriter, r *request.Request, mayBeLegacy bool) (batch []byte, refusal *wire.Error) {
	limits := &f.config.Limits
	if refusal := wire.CheckContentType(r.HTTP.Header); refusal != nil {
		return nil, refusal
	}
	if r.HTTP.ContentLength > int64(limits.MaxMessageBytes) {
		return nil, wire.TooLarge(limits.MaxMessageBytes)
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Reset(); buffer.Cap() <= maxPooledBytes {
			buffers.Put(buffer)
		}
	}()
	_, err := buffer.ReadFrom(http.MaxBytesReader(w, r.HTTP.Body, int64(limits.MaxMessageBytes)))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, wire.TooLarge(limits.MaxMessageBytes)
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, wire.InvalidRequest(http.StatusRequestTimeout, "slow_client", "the request did not arrive within %s (read_timeout)", limits.ReadTimeout)
	} else if err != nil {
		return nil, wire.InvalidRequest(http.StatusBadRequest, "malformed", "the body was cut short")
	}
	body := wire.Trim(buffer.Bytes())
	if wire.IsBatch(body) && (mayBeLegacy || r.Endpoint.SSE) {
		return bytes.Clone(body), nil
	}
	r.Message, refusal = wire.Decode(body, limits.MaxJSONDepth)
	return nil, refusal
}
