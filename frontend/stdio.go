package frontend

import (
	"context"
	"io"
	"os"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/auth"
	"github.com/mcpfront/mcpfront/frontend/internal/legacy"
	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/stdio"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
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

func (p *pipe) take(ctx context.Context, line stdio.Line) {
	r := &request.Request{Guard: p.guard.Load(), Caller: auth.Local, Stream: p.out, Started: time.Now()}
	var refusal *wire.Error
	if line.TooLong {
		refusal = wire.TooLarge(p.config.Limits.MaxMessageBytes)
	} else if p.session == nil || !wire.IsBatch(line.Data) {
		r.Message, refusal = wire.Decode(line.Data, p.config.Limits.MaxJSONDepth)
	}
	if refusal == nil && (r.Message == nil || r.IsRequest()) {
		refusal = p.awaitTurn()
	}
	if refusal == nil {
		refusal = p.start(ctx, r, line.Data)
	}
	if refusal != nil {
		_ = p.out.Send(p.refuse(ctx, r, refusal)) // Broken says so.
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
	return p.awaitReady(p.stop)
}

// start takes a message, or with r.Message nil the batch in line. A request
// can be cancelled before the next line is read.
func (p *pipe) start(ctx context.Context, r *request.Request, line []byte) *wire.Error {
	if r.Message != nil && r.Method == wire.Cancelled {
		// It does not say of which era its request is, so the session gets it too.
		p.dispatcher.Cancels.Cancel(ctx, r, "")
	}
	switch {
	case p.session != nil && (r.Message == nil || !r.IsRequest() || !r.IsModern("")):
		return p.session.Take(ctx, r, line)
	case r.IsRequest():
		ctx, done := p.dispatcher.Cancels.Track(ctx, r, "")
		count := &p.calls
		if r.Method == wire.Listen {
			count = &p.streams
		}
		count.run(func() {
			defer done()
			if response := p.dispatcher.Serve(ctx, r); response != nil {
				_ = p.out.Send(response) // Broken says so.
			}
		})
	}
	return nil
}
