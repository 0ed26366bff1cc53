package registry

import (
	"encoding/base64"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/frontend/internal/membership"
	"github.com/mcpfront/mcpfront/internal/seal"
)

var errOtherSecrets = errors.New("its record in Redis is sealed with a secret that this replica lacks; all replicas need the same secrets")

// record is an instance as Redis holds it.
type record struct {
	Address string `json:"address"`
	Digest  string `json:"digest"`
	// Sealed holds the hash of its registry token, then its secret. It is different each time that it is made.
	Sealed []byte `json:"sealed"`
	// Stamp, in base64, changes only with the instance and with the secret that sealed it. By it, Redis tells a renewal from news.
	Stamp string `json:"stamp"`
}

// nameOf is an instance's name in Redis.
func nameOf(key membership.Key) string { return key.Backend + "/" + key.ID }

func keyOf(name string) (key membership.Key) {
	key.Backend, key.ID, _ = strings.Cut(name, "/")
	return key
}

func binding(instance membership.Instance) []string {
	return []string{"instance", nameOf(instance.Key), instance.Address, instance.Digest}
}

func newRecord(instance membership.Instance, keys *seal.Keys) record {
	payload := slices.Concat(instance.Token[:], []byte(instance.Secret))
	stamp := keys.Digest(append(binding(instance), string(payload))...)
	return record{
		Address: instance.Address, Digest: instance.Digest,
		Sealed: keys.Seal(payload, time.Time{}, binding(instance)...), Stamp: base64.StdEncoding.EncodeToString(stamp[:]),
	}
}

func (r record) open(key membership.Key, keys *seal.Keys) (membership.Instance, error) {
	instance := membership.Instance{Key: key, Address: r.Address, Digest: r.Digest}
	payload, err := keys.Open(r.Sealed, binding(instance)...)
	if err == nil {
		instance.Secret = string(payload[copy(instance.Token[:], payload):])
	}
	return instance, err
}

// farewell names one process's deregistration. Another process with the same id has another secret, and so may register.
func farewell(instance membership.Instance, keys *seal.Keys) string {
	digest := keys.Digest("farewell", nameOf(instance.Key), instance.Secret)
	return nameOf(instance.Key) + " " + base64.StdEncoding.EncodeToString(digest[:])
}
