// Package redisbus is a [subscribe.Bus] on Redis pub/sub: standalone, behind
// Sentinel, or sharded on a Cluster.
//
// Topics are spread over lanes, and each lane has one connection. A Cluster has
// 16 lanes, each in one slot, and any other Redis has one. The channels are
//
//	<prefix>:v1:{<lane>}:topic:<topic>
//	<prefix>:v1:{<lane>}:probe:<random>
//
// and a message's payload is its data, unchanged.
package redisbus

import (
	"context"
	"fmt"
	"hash/crc32"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// clusterLanes is part of the channels' format: changing it needs a new version.
	clusterLanes = 16
	// commandTimeout bounds a command, with any dial that it needs.
	commandTimeout = 2 * time.Second
)

// Bus is a [subscribe.Bus].
type Bus struct {
	server   server
	logger   *slog.Logger
	lanes    []*lane
	messages chan subscribe.Message

	reconnects atomic.Uint64
	lanesDown  atomic.Int32
}

var _ subscribe.Bus = (*Bus)(nil)

// New returns a bus that talks to the others with the same prefix, which must
// hold no braces. The client needs ContextTimeoutEnabled, and stays the
// caller's to close. A nil logger is [slog.Default].
func New(client redis.UniversalClient, prefix string, logger *slog.Logger) *Bus {
	if logger == nil {
		logger = slog.Default()
	}
	b := &Bus{server: newServer(client), logger: logger, messages: make(chan subscribe.Message, 256)}
	for i := range b.server.lanes {
		b.lanes = append(b.lanes, newLane(fmt.Sprintf("%s:v1:{%d}:", prefix, i)))
	}
	return b
}

// Run keeps the bus connected until ctx ends. Call it once.
func (b *Bus) Run(ctx context.Context) error {
	var lanes sync.WaitGroup
	for _, l := range b.lanes {
		lanes.Go(func() { b.keepConnected(ctx, l) })
	}
	lanes.Wait()
	return nil
}

// Publish implements [subscribe.Bus]. It gives up after two seconds.
func (b *Bus) Publish(ctx context.Context, topic string, data []byte) error {
	if err := b.send(ctx, b.laneOf(topic).topicPrefix+topic, data); err != nil {
		return fmt.Errorf("publish to Redis: %w", err)
	}
	return nil
}

// Subscribe implements [subscribe.Bus].
func (b *Bus) Subscribe(topics ...string) <-chan struct{} {
	waiter := newWaiter(len(topics) + 1)
	for _, topic := range topics {
		b.laneOf(topic).add(topic, waiter)
	}
	waiter.release()
	return waiter.done
}

// Unsubscribe implements [subscribe.Bus].
func (b *Bus) Unsubscribe(topics ...string) {
	for _, topic := range topics {
		b.laneOf(topic).remove(topic)
	}
}

// Messages implements [subscribe.Bus].
func (b *Bus) Messages() <-chan subscribe.Message { return b.messages }

// Refused returns the error with which Redis has refused a subscribed topic, as
// a full Redis does, or nil. The bus tries again each second, and then delivers a gap.
func (b *Bus) Refused(topic string) error { return b.laneOf(topic).refusalOf(topic) }

// Err returns why the bus cannot receive some of its topics: a connection is
// down, or Redis refuses them. Otherwise it returns nil.
func (b *Bus) Err() error {
	for _, l := range b.lanes {
		if err := l.err(); err != nil {
			return fmt.Errorf("subscribe to Redis: %w", err)
		}
	}
	return nil
}

// Reconnects counts the times that a lane came back after an interruption.
func (b *Bus) Reconnects() uint64 { return b.reconnects.Load() }

func (b *Bus) laneOf(topic string) *lane {
	return b.lanes[crc32.ChecksumIEEE([]byte(topic))%uint32(len(b.lanes))]
}

func (b *Bus) send(ctx context.Context, channel string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	err := b.server.publish(ctx, channel, data).Err()
	if err != nil {
		b.server.relocate(ctx)
	}
	return err
}
