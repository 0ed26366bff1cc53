package confirm

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
)

const ticketVersion = 1

// Ticket admits one more round of a call that needs a confirmation.
type Ticket struct {
	ID ID
	// Confirmed says that the person has said yes already, and that the round answers the backend's own question.
	Confirmed bool
	// Arguments is the digest of those that the person was shown.
	Arguments [sha256.Size]byte
}

// Encode returns the state of a call: a version byte, the ticket's fields, and the backend's own state.
func (t Ticket) Encode(backendState []byte) []byte {
	encoded, _ := binary.Append([]byte{ticketVersion}, binary.BigEndian, t) // Its size is fixed.
	return append(encoded, backendState...)
}

// Decode is the inverse of [Ticket.Encode].
func Decode(state []byte) (t Ticket, backendState []byte, err error) {
	rest, known := bytes.CutPrefix(state, []byte{ticketVersion})
	size, err := binary.Decode(rest, binary.BigEndian, &t)
	if !known || err != nil {
		return Ticket{}, nil, errors.New("it is of another version")
	}
	return t, rest[size:], nil
}
