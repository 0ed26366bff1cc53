package legacy

import (
	"context"
	"sync"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/subscribe"
)

// inbox holds the bus's messages for a session's stream until the stream has
// written them. It counts them towards max_bytes_in_flight as they come, also
// while the stream waits for its client. One that has no room becomes a gap.
type inbox struct {
	hold budget.Hold
	// wake receives when there may be something to take.
	wake chan struct{}
	stop context.CancelFunc
	// collecting owns the goroutine that empties the hub's queue.
	collecting sync.WaitGroup

	mu      sync.Mutex
	waiting []subscribe.Message
	bytes   int
}

// openInbox returns once no message can be missed. The inbox must be closed.
func (l *Layer) openInbox(ctx context.Context, s *session) *inbox {
	capacity := 2 * l.MaxMessageBytes
	queue := l.Hub.NewQueue(capacity)
	_ = queue.Listen(ctx, sessionTopic(s)) // It fails only when ctx ends, which the stream notices.
	in := &inbox{hold: l.Budget.Hold(), wake: make(chan struct{}, 1)}
	ctx, in.stop = context.WithCancel(context.WithoutCancel(ctx))
	in.collecting.Go(func() {
		defer queue.Close()
		for {
			select {
			case <-queue.Wake():
				in.add(queue.Take(), capacity)
			case <-ctx.Done():
				return
			}
		}
	})
	return in
}

func (in *inbox) add(messages []subscribe.Message, capacity int) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, message := range messages {
		if !message.Gap && in.bytes <= capacity && in.hold.Try(budget.Result, len(message.Data)) {
			in.waiting, in.bytes = append(in.waiting, message), in.bytes+len(message.Data)
		} else if last := len(in.waiting) - 1; last < 0 || !in.waiting[last].Gap {
			in.waiting = append(in.waiting, subscribe.Message{Gap: true})
		}
	}
	select {
	case in.wake <- struct{}{}:
	default:
	}
}

// take yields the waiting messages, each of which has its room until the next step.
func (in *inbox) take(yield func(subscribe.Message) bool) {
	in.mu.Lock()
	taken := in.waiting
	in.waiting, in.bytes = nil, 0
	in.mu.Unlock()
	for i, message := range taken {
		if taken[i].Data = nil; !yield(message) {
			return
		}
		in.hold.Return(budget.Result, len(message.Data))
	}
}

func (in *inbox) close() {
	in.stop()
	in.collecting.Wait()
	in.hold.Release()
}
