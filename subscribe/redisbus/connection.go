package redisbus

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
	"golang.org/x/sync/errgroup"

	"github.com/mcpfront/mcpfront/subscribe"
)

const (
	// heartbeat is the time between pings, and between probes.
	heartbeat = time.Second
	// longestSilence leaves a PONG three seconds.
	longestSilence = heartbeat + 3*time.Second
	// mostLostProbes is how many probes in a row may go unheard.
	mostLostProbes     = 3
	channelsPerCommand = 500
)

var (
	errSlotMoved   = errors.New("the slot has moved to another node")
	errOtherServer = errors.New("messages are now published on another server")
	errOutOfStep   = errors.New("got a confirmation that was not asked for")
)

// connection serves a lane until the first error. go-redis would reconnect by
// itself, but says nothing of what was lost, so a PubSub is never used after one.
type connection struct {
	bus    *Bus
	lane   *lane
	pubsub *redis.PubSub
	// probe is a channel of this connection alone, and its first.
	probe      string
	lostProbes atomic.Int32

	mu sync.Mutex
	// unconfirmed is in the order sent, which is the order in which Redis confirms.
	unconfirmed []*subscription
}

func newConnection(ctx context.Context, b *Bus, l *lane) *connection {
	return &connection{bus: b, lane: l, pubsub: b.server.open(ctx), probe: l.probePrefix + rand.Text()}
}

func (c *connection) run(ctx context.Context) error {
	defer c.pubsub.Close()
	// On a Cluster, the first channel picks the node.
	if err := c.command(ctx, c.bus.server.subscribe, []string{c.probe}); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.read(ctx) })
	group.Go(func() error { return c.write(ctx) })
	group.Go(func() error { return c.sendProbes(ctx) })
	<-ctx.Done()
	_ = c.pubsub.Close() // Nothing else interrupts a read.
	return group.Wait()
}

// write sends the lane's changes, and the pings that keep a healthy connection from being silent.
func (c *connection) write(ctx context.Context) error {
	pings := time.NewTicker(heartbeat)
	defer pings.Stop()
	err := c.sendChanges(ctx)
	for err == nil {
		select {
		case <-c.lane.wake:
			err = c.sendChanges(ctx)
		case <-pings.C:
			err = c.pubsub.Ping(ctx)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (c *connection) sendChanges(ctx context.Context) error {
	added, removed := c.lane.takeChanges()
	c.mu.Lock()
	c.unconfirmed = append(c.unconfirmed, added...)
	c.mu.Unlock()

	var add, drop []string
	for _, s := range added {
		add = append(add, c.lane.topicPrefix+s.topic)
	}
	for _, topic := range removed {
		drop = append(drop, c.lane.topicPrefix+topic)
	}
	if err := c.command(ctx, c.bus.server.unsubscribe, drop); err != nil {
		return err
	}
	return c.command(ctx, c.bus.server.subscribe, add)
}

func (c *connection) command(ctx context.Context, command subscriptionCommand, channels []string) error {
	for chunk := range slices.Chunk(channels, channelsPerCommand) {
		ctx, cancel := context.WithTimeout(ctx, commandTimeout)
		err := command(c.pubsub, ctx, chunk...)
		cancel()
		if err != nil {
			return err
		}
	}
	return nil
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

func (c *connection) read(ctx context.Context) error {
	for {
		reply, err := c.pubsub.ReceiveTimeout(ctx, longestSilence)
		switch reply := reply.(type) {
		case *redis.Subscription:
			err = c.onSubscription(ctx, reply)
		case *redis.Message:
			if topic, ok := strings.CutPrefix(reply.Channel, c.lane.topicPrefix); ok {
				err = c.deliver(ctx, subscribe.Message{Topic: topic, Data: []byte(reply.Payload)})
			} else {
				c.lostProbes.Store(0)
			}
		}
		if err != nil {
			return err
		}
	}
}

func (c *connection) onSubscription(ctx context.Context, reply *redis.Subscription) error {
	dropped := strings.HasSuffix(reply.Kind, "unsubscribe")
	switch {
	case dropped && reply.Channel == c.probe:
		// Only Redis drops the probe, along with all else in its slot.
		return errSlotMoved
	case dropped:
		return nil
	case reply.Channel == c.probe:
		c.bus.connected(c.lane)
		return nil
	}
	s := c.nextUnconfirmed()
	if s == nil || reply.Channel != c.lane.topicPrefix+s.topic {
		return errOutOfStep
	}
	if c.lane.confirm(s) {
		return c.deliver(ctx, subscribe.Message{Topic: s.topic, Gap: true})
	}
	return nil
}

func (c *connection) nextUnconfirmed() *subscription {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.unconfirmed) == 0 {
		return nil
	}
	next := c.unconfirmed[0]
	c.unconfirmed[0] = nil
	c.unconfirmed = c.unconfirmed[1:]
	return next
}

func (c *connection) deliver(ctx context.Context, message subscribe.Message) error {
	if !c.lane.wants(message.Topic) {
		return nil
	}
	select {
	case c.bus.messages <- message:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
