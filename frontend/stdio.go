package frontend

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/frontend/internal/legacy"
	"github.com/mcpfront/mcpfront/frontend/internal/stdio"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

const (
	// maxPipelined bounds the calls in flight on stdio. Beyond it the next request
	// waits, which at this size spares it the default max_calls_per_backend.
	maxPipelined = 1024
	// maxStall bounds that wait: the calls may need an answer that lies further on in the input.
	maxStall = 2 * time.Second
)

// ServeStdio is [Frontend.Run] with a client on standard input and output. It
// keeps the real standard output to itself: from then on, whatever the process
// or its children print goes to standard error. When the input ends, or ctx, it
// answers the requests that it has read, and returns.
func (f *Frontend) ServeStdio(ctx context.Context) error {
	out, err := stdio.Claim()
	if err != nil {
		return err
	}
	defer out.Close()
	return f.run(ctx, func(stop context.Context) error {
		f.servePipe(stop, os.Stdin, out)
		return nil
	})
}

// pipe is the connection to a client on stdio.
type pipe struct {
	*Frontend
	out *stdio.Output
	// stop ends when the process is told to shut down.
	stop context.Context
	// session is nil without legacy clients.
	session *legacy.Pipe
	// lastTurn is when there was last room for a request.
	lastTurn time.Time
}

func (f *Frontend) servePipe(stop context.Context, in io.Reader, out io.Writer) {
	p := &pipe{Frontend: f, out: stdio.NewOutput(out), stop: stop}
	if f.legacy != nil {
		p.session = f.legacy.NewPipe()
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(stop))
	defer cancel()
	lines := make(chan stdio.Line)
	// Nothing waits for this goroutine, as a read of standard input cannot be interrupted.
	go stdio.ReadLines(in, f.config.Limits.MaxMessageBytes, lines, ctx.Done())
	for open := true; open; {
		var line stdio.Line
		select {
		case line, open = <-lines:
		case <-stop.Done():
			open = false
		case <-p.out.Broken:
			open = false
			cancel()
		}
		if open {
			p.take(ctx, line)
		}
	}
	deadline := f.beginDrain()
	if p.session != nil {
		p.session.EndInput()
		f.streams.run(p.session.Wait)
	}
	f.finishCalls(deadline)
}

// take starts on one line of input.
func (p *pipe) take(ctx context.Context, line stdio.Line) {
	c, out := call.New(call.Sender{Caller: auth.Local}), call.NewOutlet(p.out, p.budget)
	defer out.Close()
	defer call.Recover(ctx, p.config.Logger, func(failure *wire.Error) { p.fail(c, failure) })
	var batch []byte
	var refusal *wire.Error
	if line.TooLong {
		c.Message, refusal = wire.Cut(line.Data, line.End), wire.TooLarge(p.config.Limits.MaxMessageBytes)
	} else {
		c.Message, batch, refusal = p.decode(c, line.Data)
	}
	if refusal == nil && (batch != nil || c.IsRequest()) {
		refusal = p.awaitTurn()
		// Only one line is read at a time, so it can get its room afterwards.
		if refusal == nil && out.Hold.Take(ctx, budget.Request, len(line.Data)) != nil {
			refusal = wire.NoRoom()
		}
	}
	if refusal == nil {
		refusal = p.start(ctx, c, batch, out)
	}
	if refusal != nil {
		_ = p.out.Send(p.refuse(ctx, c, refusal)) // Broken says so.
	}
}

// fail answers a request whose handling has panicked.
func (p *pipe) fail(c *call.Call, failure *wire.Error) {
	if c.IsRequest() {
		_ = p.out.Send(&wire.Response{ID: c.ID, Err: failure}) // Broken says so.
	}
}

// awaitTurn holds a request until the frontend is ready and has room for it.
func (p *pipe) awaitTurn() *wire.Error {
	for p.calls.Load() >= maxPipelined && p.stop.Err() == nil {
		if time.Since(p.lastTurn) > maxStall {
			return wire.Unavailable("stdio_limit", "%d requests are in flight, which is the limit on stdio", maxPipelined)
		}
		time.Sleep(time.Millisecond)
	}
	p.lastTurn = time.Now()
	p.awaitGroups()
	return p.awaitReady(p.stop)
}

// awaitGroups waits for the command's adapters, which join within ready_timeout. That may be
// longer than a request over HTTP is held, but a client on stdio has no other replica to turn to.
func (p *pipe) awaitGroups() {
	for _, backend := range p.config.Embedded {
		if group, ok := backend.(hosting.Group); ok {
			select {
			case <-group.MembersJoined():
			case <-p.stop.Done():
			}
		}
	}
}

// start takes a message, or else a batch. A request can be cancelled before the next line is read.
func (p *pipe) start(ctx context.Context, c *call.Call, batch []byte, out *call.Outlet) *wire.Error {
	if c.Method == wire.Cancelled {
		// It does not say of which era its request is, so the session gets it too.
		p.cancels.Cancel(ctx, c, "")
	}
	switch {
	case p.isLegacy(c) || p.session != nil && !c.IsRequest():
		return p.session.Take(ctx, *c, batch, out)
	case c.IsRequest():
		ctx, done := p.cancels.Track(ctx, c, "")
		out.Share()
		p.tallyOf(c).run(func() {
			defer out.Close()
			defer done()
			defer call.Recover(ctx, p.config.Logger, func(failure *wire.Error) { p.fail(c, failure) })
			if response := p.serveModern(ctx, c, out); response != nil {
				_ = p.out.Send(response) // Broken says so.
			}
		})
	}
	return nil
}
