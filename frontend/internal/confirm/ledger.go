// Package confirm asks a person whether a call may run, and sees to it that a yes counts once in the fleet.
//
// Each round that awaits an answer has a [Ticket], which travels through the client in the sealed state, and
// is on record in a [Ledger] until it is used. So a lost record lets a call run less often, and never twice.
package confirm

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"
)

const (
	// maxPerCaller bounds one caller's open tickets in Redis, and maxLocal all those of a single replica. The oldest goes first.
	maxPerCaller = 1000
	maxLocal     = 100_000
	redisTimeout = 2 * time.Second
)

// ErrUsed says that a ticket is not on record.
var ErrUsed = errors.New("the ticket has been used, or was lost")

var errRedisDown = errors.New("the latest probe of Redis has failed")

// ofThisProcess ties the ticket ARGV[1] to the running Redis. One that has started from a snapshot,
// or has taken over in a failover, may hold tickets that were used since, and so must know none of them.
const ofThisProcess = `local ticket = (string.match(redis.call('INFO', 'server'), 'run_id:(%w+)') or '') .. ARGV[1]
`

// record adds a ticket with the score ARGV[2], keeps the first ARGV[3], and has the key expire after ARGV[4].
var record = redis.NewScript(ofThisProcess + `
redis.call('ZADD', KEYS[1], ARGV[2], ticket)
for _, oldest in ipairs(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', '+inf', 'LIMIT', ARGV[3], 1)) do
	redis.call('ZREM', KEYS[1], oldest)
end
return redis.call('PEXPIRE', KEYS[1], ARGV[4])`)

// use returns 1 if it has removed a ticket.
var use = redis.NewScript(ofThisProcess + `return redis.call('ZREM', KEYS[1], ticket)`)

// Ledger holds the tickets that have not been used. It is safe for concurrent use.
type Ledger struct {
	// Of local and shared, one is nil.
	local  *lru.Cache[ID, struct{}]
	shared redis.UniversalClient
	prefix string
	up     func() bool
	ttl    time.Duration
}

// ID names a ticket. Its first half stands for the caller, and the second is random.
type ID [32]byte

// NewLedger returns a ledger for tickets that last for ttl. client may be nil; up says whether it is worth trying.
func NewLedger(client redis.UniversalClient, prefix string, up func() bool, ttl time.Duration) *Ledger {
	l := &Ledger{shared: client, prefix: prefix + ":v1:confirm:", up: up, ttl: ttl}
	if client == nil {
		l.local, _ = lru.New[ID, struct{}](maxLocal) // It fails only for a size below one.
	}
	return l
}

// Issue puts a new ticket of a caller on record.
func (l *Ledger) Issue(ctx context.Context, caller string) (ID, error) {
	id := ID(sha256.Sum256([]byte(caller)))
	_, _ = rand.Read(id[len(id)/2:]) // It never fails.
	if l.local != nil {
		l.local.Add(id, struct{}{})
		return id, nil
	}
	return id, l.inRedis(ctx, id, func(ctx context.Context, key, member string) error {
		// A score below zero puts the newest first.
		return record.Run(ctx, l.shared, []string{key}, member, -time.Now().UnixMicro(), maxPerCaller, max(l.ttl.Milliseconds(), 1)).Err()
	})
}

// Use takes a ticket off the record. It succeeds at most once for each.
func (l *Ledger) Use(ctx context.Context, id ID) error {
	if l.local != nil {
		if !l.local.Remove(id) {
			return ErrUsed
		}
		return nil
	}
	return l.inRedis(ctx, id, func(ctx context.Context, key, member string) error {
		removed, err := use.Run(ctx, l.shared, []string{key}, member).Int()
		if err == nil && removed == 0 {
			return ErrUsed
		}
		return err
	})
}

func (l *Ledger) inRedis(ctx context.Context, id ID, command func(ctx context.Context, key, member string) error) error {
	if !l.up() {
		return errRedisDown
	}
	ctx, cancel := context.WithTimeout(ctx, redisTimeout)
	defer cancel()
	return command(ctx, l.prefix+hex.EncodeToString(id[:len(id)/2]), hex.EncodeToString(id[len(id)/2:]))
}
