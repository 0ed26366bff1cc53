package wire

import (
	"net"
	"net/http"
	"strconv"
	"sync"
	"time"
)

// Detach takes a stream that has started away from net/http, which then frees its buffers and goroutines. The
// response must be one of HTTP/1.1, with no middleware around it. It goes on as before, until [Responder.End].
func (r *Responder) Detach() (net.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	conn, _, err := http.NewResponseController(r.out.w).Hijack()
	if err == nil {
		r.out.w, r.detached = chunked{conn}, true
	}
	return conn, err
}

// End ends a detached response, after its answer unless that is nil, and closes its connection.
func (r *Responder) End(answer *Response) {
	if answer != nil {
		r.Respond(answer)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stop()
	conn := r.out.w.(chunked).Conn
	// The client may have gone.
	_ = conn.SetWriteDeadline(time.Now().Add(r.out.timeout))
	_, _ = conn.Write(lastChunk)
	_ = conn.Close()
}

var (
	lastChunk = []byte("0\r\n\r\n")
	chunks    = sync.Pool{New: func() any { return new([]byte) }}
)

// chunked writes the rest of a body whose header net/http has sent (RFC 9112, section 7.1).
type chunked struct{ net.Conn }

// Header and WriteHeader make it an [http.ResponseWriter]. A stream that has started calls neither.
func (chunked) Header() http.Header { return nil }
func (chunked) WriteHeader(int)     {}

// Flush has nothing to do, since each write is sent at once.
func (chunked) Flush() {}

// Write closes the connection after an error, which tells its reader too.
func (c chunked) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	chunk := chunks.Get().(*[]byte)
	*chunk = append(strconv.AppendInt((*chunk)[:0], int64(len(p)), 16), "\r\n"...)
	*chunk = append(append(*chunk, p...), "\r\n"...)
	_, err := c.Conn.Write(*chunk)
	if chunks.Put(chunk); err != nil {
		_ = c.Close() // It has failed already.
		return 0, err
	}
	return len(p), nil
}
