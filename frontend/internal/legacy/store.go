package legacy

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

var errTooManyURIs = errors.New("the session has too many subscriptions")

// Store holds the state of sessions. A session that has changed nothing, and has
// never had a stream, has none. Each method that takes a lifetime is atomic, and
// makes the state expire that much later.
type Store interface {
	// load returns those of the named fields that are set, or with no names all fields.
	load(ctx context.Context, id string, names ...string) (state, error)
	// set sets one field.
	set(ctx context.Context, id string, lifetime time.Duration, name, value string) error
	// subscribe adds a subscription. It returns errTooManyURIs if that would make more than limit.
	subscribe(ctx context.Context, id string, lifetime time.Duration, uri string, limit int) error
	// unsubscribe removes a subscription. If the state names no stream, it also
	// notes the URI for attach, unless limit URIs have been noted already.
	unsubscribe(ctx context.Context, id string, lifetime time.Duration, uri string, limit int) error
	// attach writes the streamField of known into the state. If the state names a stream
	// already, it does that only if replace is true. If it names none, attach also
	// puts back the other fields of known that were not set or unsubscribed since.
	attach(ctx context.Context, id string, lifetime time.Duration, known state, replace bool) error
	// detach records that a stream has closed, unless the state names another one by now.
	detach(ctx context.Context, id string, lifetime time.Duration, stream string) error
	// renew changes no field. It does not create a state that is missing.
	renew(ctx context.Context, id string, lifetime time.Duration) error
	// retire counts a session among its owner's idle sessions until expires, which
	// must be no more than longest from now. Beyond limit, the other sessions that
	// expire first stop being counted, and lose their state if it is still idle.
	retire(ctx context.Context, owner, id string, expires time.Time, longest time.Duration, limit int) error
	// identity is sealed into session ids, so that a store in memory takes its sessions with it when it goes.
	identity() string
}

// NewStore returns a store in Redis, or with a nil client one in memory. While
// up returns false, reading from Redis fails at once.
func NewStore(client redis.UniversalClient, prefix string, up func() bool) Store {
	if client == nil {
		return newMemoryStore(memorySessions)
	}
	return redisStore{client, prefix + ":v1:", up}
}
