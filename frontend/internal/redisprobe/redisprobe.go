// Package redisprobe finds out whether Redis answers, so that a request need not wait to learn that it does not.
package redisprobe

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	interval = time.Second / 2
	timeout  = 2 * time.Second
)

// Probe is safe for concurrent use.
type Probe struct {
	client redis.UniversalClient
	// key is read and never written. A PING would go to any node of a Cluster, also one that has been replaced.
	key  string
	down atomic.Bool
}

// New returns a probe. client is nil for a single replica.
func New(client redis.UniversalClient, prefix string) *Probe {
	return &Probe{client: client, key: prefix + ":v1:probe:up"}
}

// Up reports whether a command is worth trying: it is false from a probe that failed until one that succeeds.
func (p *Probe) Up() bool { return !p.down.Load() }

// Run probes until ctx ends.
func (p *Probe) Run(ctx context.Context) error {
	for ctx.Err() == nil {
		var next <-chan time.Time
		if p.client != nil {
			next = time.After(interval)
			p.down.Store(!p.answers(ctx))
		}
		select {
		case <-ctx.Done():
		case <-next:
		}
	}
	return nil
}

func (p *Probe) answers(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	err := p.client.Get(ctx, p.key).Err()
	return err == nil || errors.Is(err, redis.Nil)
}
