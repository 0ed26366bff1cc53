package connwatch

import (
	"bytes"
	"net"
	"slices"
	"testing"

	"golang.org/x/net/http2"
)

type recorder struct {
	net.Conn
	written bytes.Buffer
}

func (r *recorder) Write(p []byte) (int, error) { return r.written.Write(p) }

func TestProbeGoesBetweenFramesHoweverTheWritesAreCut(t *testing.T) {
	// places holds the offsets at which a frame may be put in. Writing to memory cannot fail.
	stream := bytes.NewBufferString(http2.ClientPreface)
	framer, places := http2.NewFramer(stream, nil), []int{stream.Len()}
	for _, write := range []func(){
		func() { _ = framer.WriteSettings() },
		func() {
			_ = framer.WriteHeaders(http2.HeadersFrameParam{StreamID: 1, BlockFragment: []byte("first")})
			_ = framer.WriteContinuation(1, false, []byte("second"))
			_ = framer.WriteContinuation(1, true, []byte("third"))
		},
		func() { _ = framer.WriteData(1, true, []byte("a message")) },
	} {
		write()
		places = append(places, stream.Len())
	}
	all := stream.Bytes()
	for asked := range len(all) + 1 {
		next, _ := slices.BinarySearch(places, asked)
		want := slices.Concat(all[:places[next]], []byte(emptySettings), all[places[next]:])
		for size := 1; size <= len(all); size++ {
			var wire recorder
			c := newConn(&wire, &wire)
			write := func(data []byte) {
				for part := range slices.Chunk(data, size) {
					if n, err := c.Write(part); n != len(part) || err != nil {
						t.Fatalf("wrote %d of %d bytes: %v", n, len(part), err)
					}
				}
			}
			write(all[:asked])
			c.probe()
			c.running.Wait()
			write(all[asked:])
			if !bytes.Equal(wire.written.Bytes(), want) {
				t.Fatalf("with a probe after %d bytes, in writes of %d:\n got %q\nwant %q", asked, size, &wire.written, want)
			}
		}
	}
}
