package cancels

import (
	"bytes"
	"slices"

	"github.com/mcpfront/mcpfront/internal/seal"
)

// replicaID tells a table's own messages from those of other replicas.
type replicaID [16]byte

// The messages on topic.Claims start with their version, and then their kind.
const (
	claimsVersion = 1
	// kindClaim says that the sender has, or had, a listener with each digest.
	kindClaim = 'c'
	// kindMark is for its sender alone. Once it arrives, so has every claim that was published before it.
	kindMark = 'm'
)

// message is a replica's id, and then digests. That is all of a message on topic.Cancel.
type message struct {
	from    replicaID
	digests []seal.Digest
}

// encode returns the message's bytes after a header.
func (m message) encode(header ...byte) []byte {
	data := slices.Concat(header, m.from[:])
	for _, digest := range m.digests {
		data = append(data, digest[:]...)
	}
	return data
}

// decode reports whether data is a message after this header.
func decode(data []byte, header ...byte) (m message, ok bool) {
	if data, ok = bytes.CutPrefix(data, header); !ok || len(data) < len(m.from) {
		return m, false
	}
	const size = len(seal.Digest{})
	for data = data[copy(m.from[:], data):]; len(data) >= size; data = data[size:] {
		m.digests = append(m.digests, seal.Digest(data))
	}
	return m, true
}
