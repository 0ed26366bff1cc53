package legacy

import (
	"context"
	"crypto/rand"
	"io"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// maxSmallBytes is the largest message that goes over the bus itself. A larger one travels as a parcel.
const maxSmallBytes = 32 << 10

// receiveParcel writes the message in a parcel to out, piece by piece.
func (l *Layer) receiveParcel(ctx context.Context, s *session, id string, out io.Writer) error {
	p, err := l.Parcels.Open(ctx, id, s.ID, goneTopic(s))
	for last := false; err == nil && !last; {
		var piece []byte
		if piece, last, err = p.Receive(ctx, parcel.Prompt); err == nil {
			_, err = out.Write(piece)
		}
	}
	p.Close(ctx, err)
	return err
}

// receiver says how to reach whoever is to get a message.
type receiver struct {
	// sendSmall sends a message that needs no parcel, and offer sends the id of a parcel.
	sendSmall func(message []byte) error
	offer     func(id string) error
	// patience is how long the receiver may take to ask for each piece.
	patience time.Duration
}

// sendAnySize sends a message to another replica, as a parcel if it is large. It
// encodes the message as the pieces are asked for, and so makes no copy of the whole.
func (l *Layer) sendAnySize(ctx context.Context, s *session, message wire.Outgoing, to receiver) error {
	w := &pieceWriter{ctx: ctx, layer: l, session: s, to: to}
	err := wire.Write(w, message)
	if w.parcel == nil && len(w.buffer) <= maxSmallBytes {
		return to.sendSmall(w.buffer)
	}
	if err == nil {
		err = w.sendPiece(true)
	}
	w.parcel.Close(ctx, err)
	return err
}

// pieceWriter cuts what it is given into pieces. It opens its parcel for the first of them.
type pieceWriter struct {
	ctx     context.Context
	layer   *Layer
	session *session
	to      receiver
	parcel  *parcel.Parcel
	buffer  []byte
}

func (w *pieceWriter) Write(data []byte) (int, error) {
	rest := data
	for free := parcel.PieceBytes - len(w.buffer); len(rest) > free; free = parcel.PieceBytes {
		w.buffer, rest = append(w.buffer, rest[:free]...), rest[free:]
		if err := w.sendPiece(false); err != nil {
			return 0, err
		}
	}
	w.buffer = append(w.buffer, rest...)
	return len(data), nil
}

// sendPiece waits until the receiver asks for the buffer, hands it over, and empties it.
func (w *pieceWriter) sendPiece(last bool) error {
	if w.parcel == nil {
		if err := w.offerParcel(); err != nil {
			return err
		}
	}
	err := w.parcel.Send(w.ctx, w.buffer, last, w.to.patience)
	w.buffer = w.buffer[:0]
	return err
}

func (w *pieceWriter) offerParcel() (err error) {
	id := rand.Text()
	if w.parcel, err = w.layer.Parcels.Open(w.ctx, id, w.session.ID, goneTopic(w.session)); err != nil {
		return err
	}
	// If the session is closed later than this, the parcel hears of it.
	if fields, _ := w.layer.Store.load(w.ctx, w.session.ID, closedField); fields.closed() {
		return errClientGone
	}
	return w.to.offer(id)
}
