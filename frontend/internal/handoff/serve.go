package handoff

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc/metadata"

	"github.com/mcpfront/mcpfront/frontend/internal/instances"
	"github.com/mcpfront/mcpfront/frontend/internal/parcel"
	"github.com/mcpfront/mcpfront/frontend/internal/topic"
	"github.com/mcpfront/mcpfront/internal/budget"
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
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		requests.AwaitBreak(ctx, time.Until(deadline))
		cancel()
	})

	stream, err := instance.Open(ctx, deadline, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	for {
		mark := hold.Mark()
		reply, err := stream.Next()
		hold.Received(budget.Result, reply.Bytes)
		if err := send(ctx, replies, messageOf(reply, err), time.Until(deadline)); err != nil {
			return err
		}
		if hold.ReturnSince(mark); err != nil || reply.IsOutcome() {
			return nil
		}
	}
}
