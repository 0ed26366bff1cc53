// Package handoff takes a call's next round to the replica that holds the call.
//
// An instance may ask to get the next round itself, as the MCP adapter does while an older server waits for
// an answer. Only its own replica can reach an instance inside a frontend's process. So the replica that the
// client has reached offers the round on the bus. The request then travels in one parcel, and the replies in another.
package handoff

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/live"
	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/budget"
)

const (
	// binding is what offers and parcels are sealed to. Its number is the version of their format.
	binding = "handoff 1"
	// offerLife allows for replicas whose clocks differ.
	offerLife = time.Minute
	// The replica that runs a round says something at each beatInterval. After maxSilence it counts as gone.
	beatInterval, maxSilence = 2 * time.Second, 10 * time.Second
)

// Desk hands rounds to other replicas, and takes those that are for this one. Its exported fields are set once, before use.
type Desk struct {
	Post   *parcel.Post
	Live   *live.Builder
	Budget *budget.Budget
	// Go runs a round in a goroutine that the frontend waits for when it drains.
	Go func(func())

	MaxMessageBytes, MaxCallsPerBackend int
}

// offer names a round, and the instance that is to get it.
type offer struct {
	ID        string `json:"id"`
	Backend   string `json:"backend"`
	Instance  string `json:"instance"`
	TimeoutMs int64  `json:"timeoutMs"`
	// Trace is the gRPC metadata that carries the call's trace.
	Trace metadata.MD `json:"trace"`
}

func (o offer) requestParcel() string { return o.ID + "-request" }
func (o offer) replyParcel() string   { return o.ID + "-replies" }

// Round is a round that another replica is running.
type Round struct {
	desk             *Desk
	ctx              context.Context
	deadline         time.Time
	request, replies *parcel.Parcel
	// ended says that the outcome has been received.
	ended bool
}

// Open hands a request to the replica that has the instance. After an error the request has not run. Otherwise the round must be closed.
func (d *Desk) Open(ctx context.Context, backend, instanceID string, deadline time.Time, request proto.Message) (*Round, error) {
	o := offer{ID: rand.Text(), Backend: backend, Instance: instanceID, TimeoutMs: time.Until(deadline).Milliseconds()}
	o.Trace, _ = metadata.FromOutgoingContext(ctx)
	r := &Round{desk: d, ctx: ctx, deadline: deadline}
	listening, cancel := context.WithTimeout(ctx, parcel.Prompt)
	defer cancel()
	var errs [2]error
	r.request, errs[0] = d.Post.Open(listening, o.requestParcel(), binding)
	r.replies, errs[1] = d.Post.Open(listening, o.replyParcel(), binding)
	err := errors.Join(errs[:]...)
	if err == nil {
		err = topic.Publish(ctx, d.Post.Hub, topic.Handoff, d.Post.Keys.Seal(wire.Marshal(o), time.Now().Add(offerLife), binding))
	}
	if err == nil {
		err = send(ctx, r.request, request, parcel.Prompt)
	}
	if err != nil {
		r.Close()
		return nil, lost(err)
	}
	return r, nil
}

// Next returns the next reply, with the errors of [instances.Stream.Next].
func (r *Round) Next() (reply instances.Reply, err error) {
	hold := r.desk.Budget.Hold()
	defer hold.Release()
	limit := r.desk.MaxMessageBytes
	message, err := receive(r.ctx, r.replies, hold.Growing(budget.Result, limit), limit, min(time.Until(r.deadline), maxSilence))
	if err != nil {
		return reply, lost(err)
	}
	reply, err = asReply(message)
	r.ended = err != nil || reply.IsOutcome()
	return reply, err
}

// Close cancels the round unless it has ended.
func (r *Round) Close() {
	var failure error
	if !r.ended {
		failure = context.Canceled
	}
	r.request.Close(r.ctx, failure)
	r.replies.Close(r.ctx, nil)
}

// lost gives a failure between the replicas the status of an instance that has gone.
func lost(err error) error {
	if errors.Is(err, instances.ErrTooLarge) || errors.Is(err, budget.ErrNoRoom) {
		return err
	}
	return status.Errorf(codes.Unavailable, "the replica that holds the call does not answer: %v", err)
}

// openOffer reports whether a message of the bus is an offer that this release can read.
func (d *Desk) openOffer(sealed []byte) (o offer, ok bool) {
	encoded, err := d.Post.Keys.Open(sealed, binding)
	ok = err == nil && json.Unmarshal(encoded, &o) == nil
	return o, ok
}
