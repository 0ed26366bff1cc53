package legacy

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

// receiver says how to reach whoever is to get a message.
type receiver struct {
	// sendSmall sends a message that needs no parcel, and offer sends the id of a parcel.
	sendSmall func(message []byte) error
	offer     func(parcel string) error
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
		err = w.sendPiece(signalLast)
	}
	w.parcel.close(ctx, err)
	return err
}

// pieceWriter cuts what it is given into pieces. It opens its parcel for the first of them.
type pieceWriter struct {
	ctx     context.Context
	layer   *Layer
	session *session
	to      receiver
	parcel  *parcel
	buffer  []byte
}

func (w *pieceWriter) Write(data []byte) (int, error) {
	rest := data
	for free := pieceBytes - len(w.buffer); len(rest) > free; free = pieceBytes {
		w.buffer, rest = append(w.buffer, rest[:free]...), rest[free:]
		if err := w.sendPiece(signalReady); err != nil {
			return 0, err
		}
	}
	w.buffer = append(w.buffer, rest...)
	return len(data), nil
}

// sendPiece waits until the receiver asks for the buffer, hands it over, and empties it.
func (w *pieceWriter) sendPiece(kind byte) error {
	if w.parcel == nil {
		if err := w.offerParcel(); err != nil {
			return err
		}
	}
	p := w.parcel
	if _, err := p.awaitSignal(w.ctx, w.to.patience, signalWanted); err != nil {
		return err
	}
	sealed := w.layer.Keys.Seal(w.buffer, time.Time{}, p.binding()...)
	if err := w.layer.Store.pieces().put(w.ctx, p.id, sealed); err != nil {
		return err
	}
	err := p.signal(w.ctx, kind)
	p.piece, w.buffer = p.piece+1, w.buffer[:0]
	return err
}

func (w *pieceWriter) offerParcel() (err error) {
	if w.parcel, err = w.layer.openParcel(w.ctx, w.session, rand.Text()); err != nil {
		return err
	}
	// If the session is closed later than this, the parcel hears of it.
	if fields, _ := w.layer.Store.load(w.ctx, w.session.ID, closedField); fields.closed() {
		return errClientGone
	}
	return w.to.offer(w.parcel.id)
}
