// Package ratelimit counts calls against the operator's limits: in Redis for
// the whole fleet, and for this replica alone while Redis is down.
package ratelimit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	"github.com/go-redis/redis_rate/v10"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"
	"golang.org/x/time/rate"

	"github.com/mcpfront/mcpfront/frontend/internal/catalog"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const (
	localAllowances = 100_000
	redisTimeout    = 300 * time.Millisecond
)

// Limit is one of the operator's limits.
type Limit struct {
	catalog.Selector
	PerCaller, PerTool bool
	Calls, Burst       int
	Every              time.Duration
}

// Limiter holds the allowances. They outlast a change of the other limits.
type Limiter struct {
	local *lru.Cache[string, *rate.Limiter]
	// shared is nil for a single replica.
	shared *redis_rate.Limiter
	prefix string
	up     func() bool
}

// New returns a limiter. client may be nil; up says whether it is worth trying.
func New(client redis.UniversalClient, prefix string, up func() bool) *Limiter {
	local, _ := lru.New[string, *rate.Limiter](localAllowances) // It fails only for a size below one.
	l := &Limiter{local: local, prefix: prefix + ":v1:rate:", up: up}
	if client != nil {
		l.shared = redis_rate.NewLimiter(unprefixed{client})
	}
	return l
}

// Use is one use of an entry.
type Use struct {
	Entry *catalog.Entry
	// URI is the resource that is asked for through the entry, or empty.
	URI    string
	Caller string
	// Continues marks a round that answers a question. Its state must have been checked.
	Continues bool
	// Lists marks a request for a page of the entry's resources.
	Lists bool
}

// Allow counts a use against each limit that selects it. The
// narrowest allowances come first, so that a caller who is over its own limit
// does not use up what it shares with others.
func (l *Limiter) Allow(ctx context.Context, limits []Limit, use Use) *wire.Error {
	for _, per := range [...]struct{ caller, tool bool }{{true, true}, {true, false}, {false, true}} {
		for i := range limits {
			limit := &limits[i]
			if limit.PerCaller != per.caller || limit.PerTool != per.tool || !limit.Selects(use.Entry, use.URI) {
				continue
			}
			if wait := l.take(ctx, limit, limit.key(use)); wait > 0 {
				return limit.refuse(wait)
			}
		}
	}
	return nil
}

func (l *Limit) refuse(wait time.Duration) *wire.Error {
	refusal := wire.Refuse(http.StatusTooManyRequests, "rate_limit",
		"over the limit of %d calls every %s (rate_limits); try again in %d s", l.Calls, l.Every, int(math.Ceil(wait.Seconds())))
	refusal.RetryAfter = wait
	refusal.Data = wire.Marshal(struct {
		RetryAfterMs int64 `json:"retryAfterMs"`
	}{wait.Milliseconds() + 1})
	return refusal
}

// key gives the rounds that answer a question an allowance of their own, so that
// a call that was let in can be confirmed. Lists have one too, since clients repeat them unasked.
func (l *Limit) key(use Use) string {
	var caller, tool string
	if l.PerCaller {
		caller = use.Caller
	}
	if l.PerTool {
		tool = use.Entry.Kind.String() + " " + use.Entry.Key
	}
	if use.Lists {
		tool += " list"
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %d %d %d %q %q %t", l.Selector, l.Calls, l.Burst, l.Every, caller, tool, use.Continues))
	return hex.EncodeToString(sum[:16])
}

// take uses up one call, or else returns how long it is until there is one.
func (l *Limiter) take(ctx context.Context, limit *Limit, key string) time.Duration {
	if l.shared != nil && l.up() {
		ctx, cancel := context.WithTimeout(ctx, redisTimeout)
		defer cancel()
		if result, err := l.shared.Allow(ctx, l.prefix+key, redis_rate.Limit{Rate: limit.Calls, Burst: limit.Burst, Period: limit.Every}); err == nil {
			return result.RetryAfter
		}
	}
	allowance, known := l.local.Get(key)
	if !known {
		allowance = rate.NewLimiter(rate.Limit(float64(limit.Calls)/limit.Every.Seconds()), limit.Burst)
		if earlier, raced, _ := l.local.PeekOrAdd(key, allowance); raced {
			allowance = earlier
		}
	}
	if allowance.Allow() {
		return 0
	}
	return max(time.Duration((1-allowance.Tokens())/float64(allowance.Limit())*float64(time.Second)), time.Millisecond)
}

// unprefixed takes the library's fixed "rate:" off its keys, so that one ACL
// pattern covers all of the fleet's.
type unprefixed struct{ redis.UniversalClient }

func (u unprefixed) Eval(ctx context.Context, script string, keys []string, args ...any) *redis.Cmd {
	return u.UniversalClient.Eval(ctx, script, []string{strings.TrimPrefix(keys[0], "rate:")}, args...)
}

func (u unprefixed) EvalSha(ctx context.Context, sha string, keys []string, args ...any) *redis.Cmd {
	return u.UniversalClient.EvalSha(ctx, sha, []string{strings.TrimPrefix(keys[0], "rate:")}, args...)
}
