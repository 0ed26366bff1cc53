package connwatch

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/net/http2"

	"github.com/mcpfront/mcpfront/internal/h2frame"
)

// A probe waits in buffers behind the large messages that were written before it.
// The watch allows for 4 MiB of them, on a link of 256 KiB a second.
const (
	largeFrame = 8 << 10
	byteTime   = time.Second / (256 << 10)
	maxBacklog = (4 << 20) * byteTime
)

// emptySettings is a whole SETTINGS frame that changes nothing.
const emptySettings = "\x00\x00\x00\x04\x00\x00\x00\x00\x00"

var errLost = errors.New("the connection stopped carrying bytes, and was closed")

// conn is the connection under a gRPC client. It notes what passes, and can send a probe.
type conn struct {
	net.Conn
	// raw is the same connection below TLS. Closing it never blocks.
	raw    net.Conn
	opened time.Time
	// idleQuiet differs between connections, so that those made together are not probed together.
	idleQuiet time.Duration

	// probeAt is when a probe is due unless a byte arrives first.
	probeAt moment
	// sentBy is when the large frames that were written will have crossed a slow link.
	sentBy moment
	// requested says that a request has brought probeAt forward.
	requested chan struct{}
	// onRead, if set, is called when a byte arrives.
	onRead atomic.Pointer[context.CancelFunc]
	// probing says that a probe waits for its place between two frames.
	probing   atomic.Bool
	abandoned atomic.Bool

	// writing makes gRPC's writes and the probes take turns, and guards frames.
	writing sync.Mutex
	frames  h2frame.Follower

	stop    context.CancelFunc
	running sync.WaitGroup
}

// moment is a time, counted from the opening of the connection.
type moment struct{ nanoseconds atomic.Int64 }

func (m *moment) load() time.Duration   { return time.Duration(m.nanoseconds.Load()) }
func (m *moment) store(t time.Duration) { m.nanoseconds.Store(int64(t)) }

func newConn(secured, raw net.Conn) *conn {
	c := &conn{
		Conn: secured, raw: raw, opened: time.Now(), idleQuiet: idleQuiet + rand.N(idleSpread),
		requested: make(chan struct{}, 1), frames: h2frame.Follower{Left: len(http2.ClientPreface)},
	}
	c.probeAt.store(c.idleQuiet)
	return c
}

func (c *conn) now() time.Duration { return time.Since(c.opened) }

func (c *conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if n > 0 {
		c.probeAt.store(c.now() + c.idleQuiet)
		if onRead := c.onRead.Load(); onRead != nil {
			(*onRead)()
		}
	}
	if err != nil && c.abandoned.Load() {
		err = errLost
	}
	return n, err
}

// Write passes p on. If a probe is waiting, it goes in at the first place between two frames.
func (c *conn) Write(p []byte) (written int, err error) {
	c.writing.Lock()
	defer c.writing.Unlock()
	for at := 0; ; {
		if c.probing.Load() && c.frames.Between() {
			c.probing.Store(false)
			if _, err := c.Conn.Write(append(p[written:at:at], emptySettings...)); err != nil {
				return written, err
			}
			written = at
		}
		if at == len(p) {
			break
		}
		n, begun := c.frames.Advance(p[at:])
		if at += n; begun {
			c.note(c.frames.Header)
		}
	}
	if written == len(p) {
		return written, nil
	}
	n, err := c.Conn.Write(p[written:])
	return written + n, err
}

// note records that a frame is being sent. A request makes a probe due sooner,
// and a large frame gives the probes behind it more time.
func (c *conn) note(frame h2frame.Header) {
	// A request on a stream that is reused has no headers.
	if frame.Kind() == http2.FrameHeaders || frame.Kind() == http2.FrameData {
		if soon := c.now() + requestQuiet; soon < c.probeAt.load() {
			c.probeAt.store(soon)
			select {
			case c.requested <- struct{}{}:
			default:
			}
		}
	}
	if frame.Length() >= largeFrame {
		now := c.now()
		c.sentBy.store(min(max(c.sentBy.load(), now)+time.Duration(frame.Length())*byteTime, now+maxBacklog))
	}
}

// probe asks the server for an answer. It does not wait, since a write to a lost connection may block.
func (c *conn) probe() {
	if !c.probing.Swap(true) {
		c.running.Go(func() { _, _ = c.Write(nil) }) // gRPC notices a broken connection by itself.
	}
}

// abandon fails the reads and writes of gRPC, which then calls Close.
func (c *conn) abandon() {
	c.abandoned.Store(true)
	_ = c.raw.Close() // It fails only when repeated.
}

func (c *conn) Close() error {
	c.stop()
	err := c.Conn.Close()
	c.running.Wait()
	return err
}
