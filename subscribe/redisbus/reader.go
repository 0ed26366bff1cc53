package redisbus

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/subscribe"
)

// warningInterval is the least time between two log lines about a connection's refused topics.
const warningInterval = time.Minute

var (
	errSlotMoved = errors.New("the slot has moved to another node")
	errOutOfStep = errors.New("got a reply that was not asked for")
)

// reader delivers a connection's messages, and matches the other replies with the commands that were sent.
type reader struct {
	*connection
	// receiving is the context for go-redis's reads. It comes from [withoutRedial].
	receiving context.Context
	// warned is when a refusal was last logged.
	warned time.Time
}

func (r *reader) run(ctx context.Context) error {
	for {
		reply, err := r.nextReply(ctx)
		// Without a command, the zero value matches nothing but a PONG.
		var answered command
		select {
		case answered = <-r.unanswered:
		default:
		}
		if answered.verb == verbSubscribe && isRefusal(err) {
			r.refuse(answered, err)
			continue
		}
		if err == nil {
			err = r.readAnswer(ctx, answered, reply)
		}
		if err != nil {
			return err
		}
	}
}

// readAnswer checks the first reply to a command, and reads the others.
func (r *reader) readAnswer(ctx context.Context, answered command, reply any) (err error) {
	if _, pong := reply.(*redis.Pong); answered.verb == verbPing && !pong {
		return unexpected(reply)
	}
	for i, s := range answered.subscriptions {
		if i > 0 {
			if reply, err = r.nextReply(ctx); err != nil {
				return err
			}
		}
		got, ok := reply.(*redis.Subscription)
		if !ok || verbOf(got) != answered.verb || strings.TrimPrefix(got.Channel, r.lane.topicPrefix) != s.topic {
			return unexpected(reply)
		}
		if answered.verb == verbSubscribe && r.lane.confirm(s) {
			if err := r.deliver(ctx, subscribe.Message{Topic: s.topic, Gap: true}); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextReply delivers published messages until Redis sends something else, and returns that.
func (r *reader) nextReply(ctx context.Context) (any, error) {
	for {
		reply, err := r.pubsub.ReceiveTimeout(r.receiving, longestSilence)
		message, ok := reply.(*redis.Message)
		if !ok {
			return reply, err
		}
		if topic, ok := strings.CutPrefix(message.Channel, r.lane.topicPrefix); !ok {
			r.lostProbes.Store(0)
		} else if err := r.deliver(ctx, subscribe.Message{Topic: topic, Data: []byte(message.Payload)}); err != nil {
			return nil, err
		}
	}
}

func (r *reader) deliver(ctx context.Context, message subscribe.Message) error {
	if !r.lane.wants(message.Topic) {
		return nil
	}
	select {
	case r.bus.messages <- message:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (r *reader) refuse(turnedDown command, cause error) {
	r.lane.refuse(turnedDown.subscriptions, cause)
	if time.Since(r.warned) > warningInterval {
		r.warned = time.Now()
		r.bus.logger.Warn("Redis refuses new subscriptions; the others go on", "error", cause)
	}
}

// isRefusal reports whether err is an answer from Redis that leaves the connection
// of use for its other channels. One that points to another node does not.
func isRefusal(err error) bool {
	if _, fromRedis := errors.AsType[redis.Error](err); !fromRedis {
		return false
	}
	_, moved := redis.IsMovedError(err)
	_, moving := redis.IsAskError(err)
	return !moved && !moving && !redis.IsReadOnlyError(err) && !redis.IsClusterDownError(err)
}

func verbOf(reply *redis.Subscription) verb {
	if strings.HasSuffix(reply.Kind, "unsubscribe") {
		return verbUnsubscribe
	}
	return verbSubscribe
}

// unexpected returns the error for a reply that answers no command. Redis drops channels unasked only when their slot moves.
func unexpected(reply any) error {
	if got, ok := reply.(*redis.Subscription); ok && verbOf(got) == verbUnsubscribe {
		return errSlotMoved
	}
	return errOutOfStep
}
