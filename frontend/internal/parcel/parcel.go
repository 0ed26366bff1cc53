// Package parcel takes large messages from one replica to another. Such a message must stay off the
// bus, because all of a replica's topics share one connection, and Redis closes that once 32 MB are waiting on it.
//
// The sender offers the parcel's id to the receiver, which then asks for one piece at
// a time. The sender puts each piece into the parcel's key, and says that it is there.
// So Redis holds one piece, and a slow receiver leaves the rest with the sender.
package parcel

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/seal"
	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// PieceBytes is the size of the largest piece.
	PieceBytes = 512 << 10
	// Prompt is how long one side waits for a signal that nothing but the other replica can delay.
	Prompt = 5 * time.Second

	redisTimeout = 2 * time.Second
	queueBytes   = 4 << 10
)

// A message on a parcel's topic is one of these signals, followed by the number of a piece.
const (
	// signalWanted is the receiver's request for a piece.
	signalWanted = 'w'
	// signalReady and signalLast say that a piece is in the key, and whether others of its message follow.
	signalReady, signalLast = 'r', 'l'
	// signalAborted says that either side has given up.
	signalAborted = 'x'
)

var (
	// ErrBroken says that the other side has given up or is silent, or that the bus had a gap.
	ErrBroken = errors.New("a large message was interrupted on its way between two replicas")
	// errOwnerGone says that a message came on the topic that ends the parcel.
	errOwnerGone = errors.New("the client has gone")
	errAborted   = errors.New("the server is shutting down")
)

// Post holds what all parcels of a replica use.
type Post struct {
	Hub   *subscribe.Hub
	Keys  *seal.Keys
	Redis redis.UniversalClient
	// Prefix is the setting redis_prefix.
	Prefix string
	// Aborted is closed when the frontend can wait no longer for its requests.
	Aborted <-chan struct{}
}

// Parcel is one side of a transfer. It belongs to one goroutine.
type Parcel struct {
	post *Post
	// owner is what its signals and pieces are sealed to, such as a session's id.
	id, owner string
	signals   *subscribe.Listener
	// piece is the number of the piece that is next.
	piece     int
	receiving bool
}

// Open returns once no signal can be missed. A message that is sealed to the owner on one of
// endTopics ends the transfer. The parcel must be closed, even after an error.
func (post *Post) Open(ctx context.Context, id, owner string, endTopics ...string) (*Parcel, error) {
	p := &Parcel{post: post, id: id, owner: owner, signals: post.Hub.NewQueue(queueBytes)}
	if err := p.signals.Listen(ctx, append(endTopics, topic.Parcel(id))...); err != nil {
		return p, err
	}
	return p, p.signals.Refused()
}

// Close tells the other side if the transfer has failed.
func (p *Parcel) Close(ctx context.Context, failure error) {
	p.signals.Close()
	if failure != nil {
		_ = p.signal(ctx, signalAborted) // If this fails, the other side times out.
	}
	if p.receiving {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), redisTimeout)
		defer cancel()
		// The documented ACL does not allow DEL. If this fails, the piece soon expires.
		p.post.Redis.PExpire(ctx, p.key(), 0)
	}
}

// Send waits up to patience until the receiver asks for a piece, and hands it over. last says that it ends a message.
func (p *Parcel) Send(ctx context.Context, piece []byte, last bool, patience time.Duration) error {
	if _, err := p.await(ctx, patience, signalWanted); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	if err := p.post.Redis.Set(limited, p.key(), p.post.Keys.Seal(piece, time.Time{}, p.binding()...), 2*Prompt).Err(); err != nil {
		return err
	}
	defer func() { p.piece++ }()
	if last {
		return p.signal(ctx, signalLast)
	}
	return p.signal(ctx, signalReady)
}

// Receive asks for the next piece, and waits up to patience for it.
func (p *Parcel) Receive(ctx context.Context, patience time.Duration) (piece []byte, last bool, _ error) {
	p.receiving = true
	if err := p.signal(ctx, signalWanted); err != nil {
		return nil, false, err
	}
	kind, err := p.await(ctx, patience, signalReady, signalLast)
	if err != nil {
		return nil, false, err
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	sealed, err := p.post.Redis.Get(ctx, p.key()).Bytes()
	if err == nil {
		piece, err = p.post.Keys.Open(sealed, p.binding()...)
	}
	p.piece++
	return piece, kind == signalLast, err
}

// AwaitBreak returns when the other side gives up, the bus has a gap, patience is over or ctx ends.
func (p *Parcel) AwaitBreak(ctx context.Context, patience time.Duration) {
	_, _ = p.await(ctx, patience) // With no kinds, it can only fail.
}

func (p *Parcel) key() string { return p.post.Prefix + ":v1:piece:" + p.id }

// binding returns what the next piece is sealed to, so that no other piece can pass for it.
func (p *Parcel) binding() []string { return []string{"piece", p.owner, p.id, strconv.Itoa(p.piece)} }

// signal publishes even if ctx has ended.
func (p *Parcel) signal(ctx context.Context, kind byte) error {
	name, payload := topic.Parcel(p.id), strconv.AppendInt([]byte{kind}, int64(p.piece), 10)
	return topic.Publish(context.WithoutCancel(ctx), p.post.Hub, name, p.post.Keys.Seal(payload, time.Time{}, name, p.owner))
}

// await waits for a signal of one of these kinds about the next piece, and returns its
// kind. It skips all others, because each side hears its own signals, and a publish can repeat.
func (p *Parcel) await(ctx context.Context, patience time.Duration, kinds ...byte) (kind byte, _ error) {
	for timeout := time.After(patience); kind == 0; {
		select {
		case <-p.signals.Wake():
		case <-timeout:
			return 0, ErrBroken
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-p.post.Aborted:
			return 0, errAborted
		}
		for _, message := range p.signals.Take() {
			// A gap has no payload.
			switch signal, _ := p.post.Keys.Open(message.Data, message.Topic, p.owner); {
			case len(signal) == 0 || signal[0] == signalAborted:
				return 0, ErrBroken
			case message.Topic != topic.Parcel(p.id):
				return 0, errOwnerGone
			case string(signal[1:]) == strconv.Itoa(p.piece) && slices.Contains(kinds, signal[0]):
				kind = signal[0]
			}
		}
	}
	return kind, nil
}
