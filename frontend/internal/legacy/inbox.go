package legacy

import (
	"context"
	"sync"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/subscribe"
)

// inbox holds the bus's messages for a session's stream until the stream has
// handled them. It counts them towards max_bytes_in_flight as they come, also while
// the stream waits for its client. A message that does not fit is replaced by a gap.
type inbox struct {
	hold budget.Hold
	// capacity is the number of waiting bytes beyond which no message is added.
	capacity int
	// wake receives when there may be something in waiting.
	wake chan struct{}
	stop context.CancelFunc
	// collecting owns the goroutine that empties the hub's queue.
	collecting sync.WaitGroup

	mu sync.Mutex
	// waiting holds the messages, unsealed.
	waiting []subscribe.Message
	bytes   int
}

// openInbox returns once no message can be missed. The inbox must be closed.
func (l *Layer) openInbox(ctx context.Context, s *session) *inbox {
	in := &inbox{hold: l.Budget.Hold(), capacity: 2 * l.MaxMessageBytes, wake: make(chan struct{}, 1)}
	queue := l.Hub.NewQueue(in.capacity)
	// Listen fails only when ctx ends, which the stream notices. A topic that Redis refuses gets a gap later.
	_ = queue.Listen(ctx, sessionTopic(s))
	ctx, in.stop = context.WithCancel(context.WithoutCancel(ctx))
	in.collecting.Go(func() {
		defer queue.Close()
		for {
			select {
			case <-queue.Wake():
				for _, message := range queue.Take() {
					l.collect(ctx, s, in, message)
				}
			case <-ctx.Done():
				return
			}
		}
	})
	return in
}

// collect unseals a message and adds it to the inbox. It also confirms a kindBegun,
// which the stream's own goroutine could not do in time while it waits for a slow client.
func (l *Layer) collect(ctx context.Context, s *session, in *inbox, message subscribe.Message) {
	message.Data = l.unseal(s, message)
	if !message.Gap && len(message.Data) == 0 {
		return
	}
	if in.add(message) && message.Data[0] == kindBegun {
		_ = l.sendReply(ctx, s, string(message.Data[1:]), reply{}) // If this fails, the call's replica asks again.
	}
}

// add reports whether it has added the message itself, rather than a gap.
func (in *inbox) add(message subscribe.Message) (added bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if added = !message.Gap && in.bytes <= in.capacity && in.hold.Try(budget.Result, len(message.Data)); added {
		in.waiting, in.bytes = append(in.waiting, message), in.bytes+len(message.Data)
	} else if last := len(in.waiting) - 1; last < 0 || !in.waiting[last].Gap {
		in.waiting = append(in.waiting, subscribe.Message{Gap: true})
	}
	select {
	case in.wake <- struct{}{}:
	default:
	}
	return added
}

// all removes and yields the waiting messages. Each counts towards max_bytes_in_flight until yield returns.
func (in *inbox) all(yield func(subscribe.Message) bool) {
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
