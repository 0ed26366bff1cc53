package redisbus

import (
	"context"
	"crypto/rand"
	"errors"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"
)

const (
	// heartbeat is the time between pings, and between probes.
	heartbeat = time.Second
	// longestSilence leaves a PONG three seconds.
	longestSilence = heartbeat + 3*time.Second
	// mostLostProbes is how many probes in a row may go unheard.
	mostLostProbes = 3
	// mostUnanswered is how many commands may wait for Redis's first reply. It keeps the
	// confirmations within Redis's output buffer, and messages from waiting behind them.
	mostUnanswered = 3
)

var errOtherServer = errors.New("messages are now published on another server")

// connection serves a lane until the first error. go-redis would reconnect by
// itself, but says nothing of what was lost, so a PubSub is never used after one.
type connection struct {
	bus    *Bus
	lane   *lane
	pubsub *redis.PubSub
	// probe is a channel of this connection alone, and its first.
	probe      string
	lostProbes atomic.Int32
	// unanswered holds commands in the order sent, which is the order in which Redis answers.
	unanswered chan command
}

func newConnection(ctx context.Context, b *Bus, l *lane) *connection {
	return &connection{
		bus: b, lane: l, pubsub: b.server.open(ctx),
		probe: l.probePrefix + rand.Text(), unanswered: make(chan command, mostUnanswered),
	}
}

// withoutRedial returns a context that is already cancelled. go-redis reads and
// writes with it, up to its deadline, but cannot dial. Otherwise a failed read or
// write would dial at once, and subscribe to all the channels in one command.
func withoutRedial(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	cancel()
	return ctx
}

func (c *connection) run(ctx context.Context) error {
	defer c.pubsub.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		if err := c.dial(ctx); err != nil {
			return err
		}
		c.bus.connected(c.lane)
		group.Go(func() error { return c.write(ctx) })
		group.Go(func() error { return c.sendProbes(ctx) })
		return (&reader{connection: c, receiving: withoutRedial(ctx)}).run(ctx)
	})
	<-ctx.Done()
	_ = c.pubsub.Close() // Nothing else interrupts a read.
	return group.Wait()
}

// dial returns once Redis has confirmed the probe's channel. On a Cluster, that channel picks the node.
func (c *connection) dial(ctx context.Context) error {
	dialing, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	if err := c.bus.server.subscribe(c.pubsub, dialing, c.probe); err != nil {
		return err
	}
	_, err := c.pubsub.ReceiveTimeout(withoutRedial(ctx), longestSilence)
	return err
}

// write sends the lane's commands, and the pings that keep a healthy connection from being silent.
func (c *connection) write(ctx context.Context) error {
	beats := time.NewTicker(heartbeat)
	defer beats.Stop()
	for {
		var commands []command
		select {
		case <-c.lane.wake:
			commands = c.lane.takeCommands()
		case <-beats.C:
			c.lane.unpause()
			commands = []command{{verb: verbPing}}
		case <-ctx.Done():
			return ctx.Err()
		}
		for _, next := range commands {
			if err := c.send(ctx, next); err != nil {
				return err
			}
		}
	}
}

// send writes a command, once Redis has answered enough of the earlier ones.
func (c *connection) send(ctx context.Context, next command) error {
	select {
	case c.unanswered <- next:
	case <-ctx.Done():
		return ctx.Err()
	}
	channels := make([]string, len(next.subscriptions))
	for i, s := range next.subscriptions {
		channels[i] = c.lane.topicPrefix + s.topic
	}
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	switch ctx = withoutRedial(ctx); next.verb {
	case verbSubscribe:
		return c.bus.server.subscribe(c.pubsub, ctx, channels...)
	case verbUnsubscribe:
		return c.bus.server.unsubscribe(c.pubsub, ctx, channels...)
	default:
		return c.pubsub.Ping(ctx)
	}
}

// sendProbes checks that what is published arrives here. After a failover the
// old master may still answer pings, while publishers have moved on.
func (c *connection) sendProbes(ctx context.Context) error {
	for {
		select {
		case <-time.After(heartbeat):
		case <-ctx.Done():
			return ctx.Err()
		}
		if c.lostProbes.Load() >= mostLostProbes {
			return errOtherServer
		}
		// A probe that could not be sent says nothing about this connection.
		if c.bus.send(ctx, c.probe, nil) == nil {
			c.lostProbes.Add(1)
		}
	}
}
