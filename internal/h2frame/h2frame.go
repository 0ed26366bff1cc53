// Package h2frame follows the HTTP/2 frames (RFC 9113, section 4.1) on a gRPC connection,
// for code that puts a frame of its own between two others. It reads only their headers.
package h2frame

import (
	"encoding/binary"

	"golang.org/x/net/http2"
)

// HeaderBytes is the size of a frame's header.
const HeaderBytes = 9

// Header is the header of a frame.
type Header [HeaderBytes]byte

// Length is the size of the frame without its header.
func (h Header) Length() int { return int(binary.BigEndian.Uint32(h[:]) >> 8) }

// Kind is the frame's type.
func (h Header) Kind() http2.FrameType { return http2.FrameType(h[3]) }

// Stream is the id of the frame's stream, or zero for a frame of the connection.
func (h Header) Stream() uint32 { return binary.BigEndian.Uint32(h[5:]) &^ (1 << 31) }

func (h Header) has(flag http2.Flags) bool { return http2.Flags(h[4]).Has(flag) }

// Continued reports whether the next frame must be the rest of this one's fields.
func (h Header) Continued() bool {
	return (h.Kind() == http2.FrameHeaders || h.Kind() == http2.FrameContinuation) && !h.has(http2.FlagHeadersEndHeaders)
}

// EndsStream reports whether the frame is its sender's last on the stream.
func (h Header) EndsStream() bool {
	return h.Kind() == http2.FrameRSTStream ||
		(h.Kind() == http2.FrameHeaders || h.Kind() == http2.FrameData) && h.has(http2.FlagDataEndStream)
}

// Follower follows the frames in a stream of bytes, however that is cut into pieces.
type Follower struct {
	// Header is that of the current frame, or holds the first have bytes of the next one.
	Header Header
	have   int
	// Left counts the bytes that remain of the current frame, or of a client's preface.
	Left int
}

// Advance follows p up to the end of a header or of a frame, and returns how far
// that is. begun says that a header has become complete.
func (f *Follower) Advance(p []byte) (n int, begun bool) {
	if f.Left > 0 {
		n = min(f.Left, len(p))
		f.Left -= n
		return n, false
	}
	n = copy(f.Header[f.have:], p)
	if f.have += n; f.have < HeaderBytes {
		return n, false
	}
	f.have, f.Left = 0, f.Header.Length()
	return n, true
}

// Between reports whether another frame may be put in at this place.
func (f *Follower) Between() bool { return f.have == 0 && f.Left == 0 && !f.Header.Continued() }
