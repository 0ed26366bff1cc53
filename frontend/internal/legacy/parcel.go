package legacy

import (
	"context"
	"errors"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/subscribe"
)

// A parcel takes a large message from one replica to another. Such a message must
// stay off the bus, because all of a replica's topics share one connection, and
// Redis closes that once 32 MB are waiting on it.
//
// The sender offers the parcel's id to the receiver, which then asks for one piece at
// a time. The sender puts each piece into the parcel's key, and says that it is there.
// So Redis holds one piece, and a slow receiver leaves the rest with the sender.

const (
	// maxSmallBytes is the largest message that goes over the bus itself.
	maxSmallBytes = 32 << 10
	pieceBytes    = 512 << 10
	// signalTimeout is how long one side waits for a signal that no slow client can delay.
	signalTimeout = 5 * time.Second
)

// A message on a parcel's topic is one of these signals, followed by the number of a piece.
const (
	// signalWanted is the receiver's request for a piece.
	signalWanted = 'w'
	// signalReady and signalLast say that a piece is in the key, and whether others follow.
	signalReady, signalLast = 'r', 'l'
	// signalAborted says that either side has given up.
	signalAborted = 'x'
)

var errParcelBroken = errors.New("a large message was interrupted on its way between two replicas")

// parcel is one side of a transfer.
type parcel struct {
	layer   *Layer
	session *session
	id      string
	signals *subscribe.Listener
	// piece is the number of the piece that is next.
	piece int
}

// openParcel returns once no signal can be missed. The parcel must be closed, even after an error.
func (l *Layer) openParcel(ctx context.Context, s *session, id string) (*parcel, error) {
	p := &parcel{layer: l, session: s, id: id, signals: l.Hub.NewQueue(signalQueueBytes)}
	return p, l.listenForReplicas(ctx, p.signals, topic.Parcel(id), goneTopic(s))
}

// close tells the other side if the transfer has failed.
func (p *parcel) close(ctx context.Context, failure error) {
	p.signals.Close()
	if failure != nil {
		_ = p.signal(ctx, signalAborted) // If this fails, the other side times out.
	}
}

func (p *parcel) signal(ctx context.Context, kind byte) error {
	payload := strconv.AppendInt([]byte{kind}, int64(p.piece), 10)
	return p.layer.publish(ctx, p.layer.seal(p.session, topic.Parcel(p.id), payload))
}

// awaitSignal waits for a signal of one of these kinds about the next piece, and returns its
// kind. It skips all others, because each side hears its own signals, and a publish can repeat.
func (p *parcel) awaitSignal(ctx context.Context, patience time.Duration, kinds ...byte) (kind byte, _ error) {
	for timeout := time.After(patience); kind == 0; {
		select {
		case <-p.signals.Wake():
		case <-timeout:
			return 0, errParcelBroken
		case <-ctx.Done():
			return 0, ctx.Err()
		case <-p.layer.Aborted:
			return 0, errShuttingDown
		}
		for _, message := range p.signals.Take() {
			switch signal := p.layer.unseal(p.session, message); {
			case len(signal) == 0 || signal[0] == signalAborted:
				// A gap has no payload.
				return 0, errParcelBroken
			case message.Topic == goneTopic(p.session):
				return 0, errClientGone
			case string(signal[1:]) == strconv.Itoa(p.piece) && slices.Contains(kinds, signal[0]):
				kind = signal[0]
			}
		}
	}
	return kind, nil
}

// binding returns what the next piece is sealed to, so that no other piece can pass for it.
func (p *parcel) binding() []string {
	return []string{"piece", p.session.ID, p.id, strconv.Itoa(p.piece)}
}

// receiveParcel writes the message in a parcel to out, piece by piece.
func (l *Layer) receiveParcel(ctx context.Context, s *session, id string, out io.Writer) error {
	p, err := l.openParcel(ctx, s, id)
	for last := false; err == nil && !last; p.piece++ {
		last, err = p.receivePiece(ctx, out)
	}
	p.close(ctx, err)
	_ = l.Store.pieces().drop(context.WithoutCancel(ctx), id) // If this fails, the piece soon expires.
	return err
}

func (p *parcel) receivePiece(ctx context.Context, out io.Writer) (last bool, _ error) {
	if err := p.signal(ctx, signalWanted); err != nil {
		return false, err
	}
	kind, err := p.awaitSignal(ctx, signalTimeout, signalReady, signalLast)
	if err != nil {
		return false, err
	}
	sealed, err := p.layer.Store.pieces().get(ctx, p.id)
	if err != nil {
		return false, err
	}
	piece, err := p.layer.Keys.Open(sealed, p.binding()...)
	if err == nil {
		_, err = out.Write(piece)
	}
	return kind == signalLast, err
}
