package handoff

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/budget"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const offerQueueBytes = 1 << 20

// Run takes the rounds that are offered to the instances in this process, until ctx ends.
func (d *Desk) Run(ctx context.Context) error {
	offers := d.Post.Hub.NewQueue(offerQueueBytes)
	defer offers.Close()
	_ = offers.Listen(ctx, topic.Handoff) // It fails only when ctx ends.
	// running holds the ids of the rounds that were taken, since a publish can repeat.
	var running sync.Map
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-offers.Wake():
		}
		for _, message := range offers.Take() {
			o, ok := d.openOffer(message.Data)
			if !ok {
				continue
			}
			if _, repeated := running.LoadOrStore(o.ID, nil); !repeated {
				d.Go(func() {
					defer running.Delete(o.ID)
					d.take(ctx, o)
				})
			}
		}
	}
}

// take runs a round if its instance is in this process. Otherwise it stays silent.
func (d *Desk) take(ctx context.Context, o offer) {
	route := d.Live.Current().Routes[o.Backend]
	instance := route.Find(o.Instance)
	if instance == nil {
		return
	}
	defer instance.Release()
	if !instance.InProcess || !route.Backend.Begin(d.MaxCallsPerBackend) {
		return
	}
	defer route.Backend.End()

	timeout := time.Duration(o.TimeoutMs) * time.Millisecond
	ctx, cancel := context.WithTimeout(metadata.NewOutgoingContext(ctx, o.Trace), timeout)
	defer cancel()
	requests, badRequests := d.Post.Open(ctx, o.requestParcel(), binding)
	replies, badReplies := d.Post.Open(ctx, o.replyParcel(), binding)
	err := errors.Join(badRequests, badReplies)
	if err == nil {
		err = d.run(ctx, instance, requests, replies)
	}
	requests.Close(ctx, err)
	replies.Close(ctx, err)
}

// run receives the request, gives it to the instance, and sends the replies.
func (d *Desk) run(ctx context.Context, instance *instances.Instance, requests, replies *parcel.Parcel) error {
	hold := d.Budget.Hold()
	defer hold.Release()
	// A request is a little larger than the client's message, by what the frontend says of the caller.
	limit := d.MaxMessageBytes + parcel.PieceBytes
	request, err := receive(ctx, requests, hold.Growing(budget.Request, limit), limit, parcel.Prompt)
	if err != nil {
		return err
	}
	deadline, _ := ctx.Deadline()
	ctx, cancel := context.WithCancel(ctx)
	var watchers sync.WaitGroup
	defer watchers.Wait()
	defer cancel()
	watchers.Go(func() {
		requests.AwaitBreak(ctx, time.Until(deadline))
		cancel()
	})

	stream, err := instance.Open(ctx, deadline, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	var sending sync.Mutex
	reply := func(message proto.Message) error {
		sending.Lock()
		defer sending.Unlock()
		return send(ctx, replies, message, time.Until(deadline))
	}
	watchers.Go(func() { beat(ctx, reply) })
	for {
		mark := hold.Mark()
		next, err := stream.Next()
		hold.Received(budget.Result, next.Bytes)
		if err := reply(messageOf(next, err)); err != nil {
			return err
		}
		if hold.ReturnSince(mark); err != nil || next.IsOutcome() {
			return nil
		}
	}
}

// beat sends an empty event now and then until ctx ends, so that the other replica can tell a slow call from a replica that has died.
func beat(ctx context.Context, reply func(proto.Message) error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(beatInterval):
			_ = reply(&pb.Event{}) // If the parcel is broken, the next reply fails too.
		}
	}
}
