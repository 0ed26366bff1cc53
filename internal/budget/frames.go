package budget

import (
	"bytes"
	"encoding/binary"
	"errors"
	"net"
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"golang.org/x/net/http2/hpack"
	"google.golang.org/grpc/codes"

	"github.com/mcpfront/mcpfront/internal/h2frame"
)

// This file follows the HTTP/2 frames (RFC 9113, section 4.1) that pass a gate.
// It reads only their headers, and can put a frame of its own between two others.

const (
	prefaceBytes = len(http2.ClientPreface)
	// updateBytes is the size of a whole WINDOW_UPDATE frame.
	updateBytes = h2frame.HeaderBytes + 4
)

// Writing a valid frame to memory cannot fail, so these three drop the error.

func windowUpdate(stream uint32, size int) []byte {
	var encoded bytes.Buffer
	_ = http2.NewFramer(&encoded, nil).WriteWindowUpdate(stream, uint32(size))
	return encoded.Bytes()
}

func reset(stream uint32) []byte {
	var encoded bytes.Buffer
	_ = http2.NewFramer(&encoded, nil).WriteRSTStream(stream, http2.ErrCodeCancel)
	return encoded.Bytes()
}

// refusal is the trailers that end an RPC whose answer found no room. Its fields
// are marked sensitive, which leaves the connection's header table as it is.
func refusal(stream uint32) []byte {
	var fields, encoded bytes.Buffer
	encoder := hpack.NewEncoder(&fields)
	_ = encoder.WriteField(hpack.HeaderField{Name: "grpc-status", Value: strconv.Itoa(int(codes.ResourceExhausted)), Sensitive: true})
	_ = encoder.WriteField(hpack.HeaderField{Name: noRoomTrailer, Value: "true", Sensitive: true})
	_ = http2.NewFramer(&encoded, nil).WriteHeaders(http2.HeadersFrameParam{
		StreamID: stream, BlockFragment: fields.Bytes(), EndStream: true, EndHeaders: true,
	})
	return encoded.Bytes()
}

// frameWriter is the direction from the client to the server.
type frameWriter struct {
	conn net.Conn
	gate *gate

	// mu makes the writes of gRPC and of the gate take turns.
	mu sync.Mutex
	// skip counts the bytes that are left of the frame that is being written.
	skip      int
	continued bool
	// partial is the start of a frame that is too short to judge yet.
	partial []byte
	// inserted are the gate's frames, which wait for the end of the current one.
	inserted []byte
}

func (w *frameWriter) insert(frame []byte) {
	w.mu.Lock()
	w.inserted = append(w.inserted, frame...)
	w.mu.Unlock()
	_, _ = w.write(nil) // gRPC notices a broken connection by itself.
}

func (w *frameWriter) write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	data := p
	if len(w.partial) > 0 {
		data = append(w.partial, p...) //nolint:gocritic // partial is replaced below.
	}
	// What lies between from and at has been judged, and is still to be sent.
	from, at := 0, w.skip
	var err error
	for at <= len(data) && err == nil {
		if len(w.inserted) > 0 && !w.continued {
			err = errors.Join(w.send(data[from:at]), w.send(w.inserted))
			from, w.inserted = at, nil
		}
		rest := data[at:]
		if len(rest) < h2frame.HeaderBytes {
			break
		}
		f := h2frame.Header(rest)
		if f.Kind() == http2.FrameWindowUpdate && len(rest) < updateBytes {
			break
		}
		if !w.passes(f, rest[h2frame.HeaderBytes:]) {
			err = errors.Join(err, w.send(data[from:at]))
			from = at + updateBytes
		}
		at, w.continued = at+h2frame.HeaderBytes+f.Length(), f.Continued()
	}
	end := min(at, len(data))
	w.skip, w.partial = at-end, append([]byte(nil), data[end:]...)
	if err == nil {
		err = w.send(data[from:end])
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

func (w *frameWriter) send(data []byte) (err error) {
	if len(data) > 0 {
		_, err = w.conn.Write(data)
	}
	return err
}

// passes shows a frame to the gate, and reports whether it is to be sent.
func (w *frameWriter) passes(f h2frame.Header, payload []byte) bool {
	switch {
	case f.Kind() == http2.FrameRSTStream:
		w.gate.streamEnded(f.Stream(), 0)
	case f.Kind() == http2.FrameWindowUpdate && f.Stream() != 0:
		// An update that only refills the window is never larger than it.
		if size := int(binary.BigEndian.Uint32(payload)); size > window {
			return w.gate.asks(f.Stream(), size)
		}
	}
	return true
}

// frameReader is the direction from the server to the client. Only one goroutine reads.
type frameReader struct {
	conn net.Conn
	gate *gate

	frames h2frame.Follower
	// due are the gate's frames, which wait for the end of the current one.
	due []byte

	// mu guards inserted, the gate's frames that the reader has not noticed yet.
	mu       sync.Mutex
	inserted []byte
}

// insert interrupts the read in progress with a deadline, since the server may send nothing more.
func (r *frameReader) insert(frame []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.inserted = append(r.inserted, frame...)
	_ = r.conn.SetReadDeadline(time.Now()) // It fails only on a closed connection.
}

func (r *frameReader) read(p []byte) (int, error) {
	for {
		if len(r.due) > 0 && r.frames.Between() {
			n := copy(p, r.due)
			r.due = r.due[n:]
			return n, nil
		}
		part := p
		if len(r.due) > 0 {
			// Stopping at each frame's end makes the place for the gate's.
			part = p[:min(len(p), max(r.frames.Left, 1))]
		}
		n, err := r.conn.Read(part)
		r.follow(part[:n])
		// gRPC's client sets a read deadline only just before it closes the connection.
		if !os.IsTimeout(err) {
			return n, err
		}
		r.mu.Lock()
		r.due, r.inserted = append(r.due, r.inserted...), nil
		_ = r.conn.SetReadDeadline(time.Time{}) // The next read reports a closed connection.
		r.mu.Unlock()
		if n > 0 {
			return n, nil
		}
	}
}

// follow tells the gate of the streams that end in data.
func (r *frameReader) follow(data []byte) {
	for len(data) > 0 {
		n, begun := r.frames.Advance(data)
		if data = data[n:]; begun && r.frames.Header.EndsStream() {
			r.gate.streamEnded(r.frames.Header.Stream(), handOver)
		}
	}
}
