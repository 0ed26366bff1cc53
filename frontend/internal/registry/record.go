package registry

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/internal/seal"
)

var errOtherSecrets = errors.New("its record in Redis is sealed with a secret that this replica lacks; all replicas need the same secrets")

// record is an instance as Redis holds it.
type record struct {
	Address string `json:"address"`
	Digest  string `json:"digest"`
	// Sealed holds the hash of its registry token, then its secret.
	Sealed []byte `json:"sealed"`
	// Stamp changes with all that was sealed, and with the secret that sealed it.
	Stamp []byte `json:"stamp"`
}

func (a announcement) binding() []string { return []string{"instance", a.key(), a.address, a.digest} }

// of returns a's record. That is this one if nothing has changed, so that a
// renewal is no news to the fleet.
func (r record) of(a announcement, keys *seal.Keys) record {
	payload := slices.Concat(a.token[:], []byte(a.secret))
	stamp := keys.Digest(append(a.binding(), string(payload))...)
	if bytes.Equal(r.Stamp, stamp[:]) {
		return r
	}
	return record{Address: a.address, Digest: a.digest, Sealed: keys.Seal(payload, time.Time{}, a.binding()...), Stamp: stamp[:]}
}

func (r record) equal(other record) bool {
	return len(r.Sealed) > 0 && bytes.Equal(r.Sealed, other.Sealed)
}

func (r record) open(key string, keys *seal.Keys) (announcement, error) {
	a := announcement{address: r.Address, digest: r.Digest}
	a.backend, a.id, _ = strings.Cut(key, "/")
	payload, err := keys.Open(r.Sealed, a.binding()...)
	if err != nil {
		return a, errOtherSecrets
	}
	a.secret = string(payload[copy(a.token[:], payload):])
	return a, nil
}
