package call

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/ratelimit"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// Outlet is the way back to a request's client, and what the request takes up
// until its answer has been written. All rounds of a legacy call share one.
type Outlet struct {
	// Stream takes the messages that come before the answer.
	Stream wire.Stream
	// Hold is the request's part of max_bytes_in_flight.
	Hold budget.Hold
	// Place is its part of max_calls_per_caller.
	Place ratelimit.Place
	// WaitEnds is when it stops waiting for a task. It is zero until it names a tool that has tasks.
	WaitEnds time.Time

	// progressed says that the client has been sent progress, and progress is the last figure.
	progressed bool
	progress   float64
	// sharers counts the calls of Share that no Close has matched yet.
	sharers atomic.Int32
	// kept is the first of the outlets that close with this one, and nextKept the one after this in such a list.
	kept     atomic.Pointer[Outlet]
	nextKept *Outlet
}

// NewOutlet returns an outlet, which must be closed.
func NewOutlet(stream wire.Stream, bytes *budget.Budget) *Outlet {
	return &Outlet{Stream: stream, Hold: bytes.Hold()}
}

// Share keeps the outlet open for one more call of Close, such as that of a
// goroutine which answers after the transport has moved on.
func (o *Outlet) Share() { o.sharers.Add(1) }

// Keep keeps another outlet open until this one is closed.
func (o *Outlet) Keep(other *Outlet) {
	other.Share()
	other.nextKept = o.kept.Swap(other)
}

// Close gives back what the request has taken up, once all who share the outlet have closed it.
func (o *Outlet) Close() {
	if o.sharers.Add(-1) < 0 {
		o.Hold.Release()
		o.Place.Leave()
		for other := o.kept.Swap(nil); other != nil; other = other.nextKept {
			other.Close()
		}
	}
}

// SendProgress sends an event if it is usable and shows more progress than the last one did.
func (o *Outlet) SendProgress(token jsontext.Value, event *pb.Progress) {
	sum := event.GetProgress() + event.GetTotal()
	if wire.IsID(token) && !math.IsNaN(sum) && !math.IsInf(sum, 0) && (!o.progressed || event.GetProgress() > o.progress) {
		o.progressed, o.progress = true, event.GetProgress()
		_ = o.Stream.Send(wire.Progress{Token: token, Event: event}) // The call's context says whether the client has gone.
	}
}
