package connwatch

import (
	"encoding/binary"

	"golang.org/x/net/http2"
)

// emptySettings is a whole SETTINGS frame that changes nothing.
const emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"

// header is the header of an HTTP/2 frame (RFC 9113, section 4.1).
type header [9]byte

func (h header) length() int           { return int(binary.BigEndian.Uint32(h[:]) >> 8) }
func (h header) kind() http2.FrameType { return http2.FrameType(h[3]) }

// continued reports whether the next frame must be the rest of this one's fields.
func (h header) continued() bool {
	return (h.kind() == http2.FrameHeaders || h.kind() == http2.FrameContinuation) && !http2.Flags(h[4]).Has(http2.FlagHeadersEndHeaders)
}

// frames follows the frames in a stream of bytes, however that is cut into writes.
type frames struct {
	// header is that of the current frame, or holds the first have bytes of the next one.
	header header
	have   int
	// left counts the bytes that remain of the current frame.
	left int
}

// advance follows p up to the end of a header or of a frame, and returns how far
// that is. begun says that a header has become complete.
func (f *frames) advance(p []byte) (n int, begun bool) {
	if f.left > 0 {
		n = min(f.left, len(p))
		f.left -= n
		return n, false
	}
	n = copy(f.header[f.have:], p)
	if f.have += n; f.have < len(f.header) {
		return n, false
	}
	f.have, f.left = 0, f.header.length()
	return n, true
}

// between reports whether another frame may be put in at this place.
func (f *frames) between() bool { return f.have == 0 && f.left == 0 && !f.header.continued() }
