package dispatch

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/request"
	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

var errNoOutcome = errors.New("the stream ended without an outcome")

type reply[T any] interface {
	*T
	proto.Message
	GetEvent() *pb.Event
}

// forward makes a streaming call. translate gives a result with no body for a
// message that holds none.
func forward[T any, R reply[T]](
	ctx context.Context, d *Dispatcher, r *request.Request,
	open func(context.Context, pb.BackendServiceClient, *pb.Call) (grpc.ServerStreamingClient[T], error),
	translate func(*T) (wire.Result, error),
) (wire.Result, *wire.Error) {
	return d.reach(ctx, r, func(ctx context.Context, client pb.BackendServiceClient, call *pb.Call) outcome {
		stream, err := open(ctx, client, call)
		if err != nil {
			return outcome{err: err}
		}
		for {
			message := R(new(T))
			r.Loan.Message = message
			err := stream.RecvMsg(&r.Loan)
			if errors.Is(err, io.EOF) {
				err = errNoOutcome
			}
			if err != nil {
				return outcome{err: err, sent: true}
			}
			ended := outcome{sent: true}
			if event := message.GetEvent(); event != nil {
				// Its text may outlive the request, in a span.
				r.Loan.Keep()
				ended = d.relay(r, event)
			} else {
				ended.result, ended.err = translate(message)
			}
			if ended.result.Body != nil || ended.refusal != nil || ended.err != nil {
				// Reading the end spares the instance a cancellation.
				_, _ = stream.Recv()
				return ended
			}
		}
	})
}

// relay passes an event on to the client, or returns the outcome that it is.
// A client that cannot be reached is no reason to stop: its context says that.
func (d *Dispatcher) relay(r *request.Request, event *pb.Event) outcome {
	switch kind := event.GetKind().(type) {
	case *pb.Event_Progress:
		progress := kind.Progress
		finite := !math.IsNaN(progress.GetProgress()+progress.GetTotal()) && !math.IsInf(progress.GetProgress()+progress.GetTotal(), 0)
		if wire.IsID(r.Params.Meta.ProgressToken) && finite && (r.Progress == nil || progress.GetProgress() > r.Progress.GetProgress()) {
			r.Progress = progress
			_ = r.Stream.Send(wire.Progress{Token: r.Params.Meta.ProgressToken, Event: progress})
		}
	case *pb.Event_Log:
		level := kind.Log.GetLevel()
		if r.LogLevel != 0 && level >= r.LogLevel && level <= pb.LogLevel_LOG_LEVEL_EMERGENCY && jsontext.Value(kind.Log.GetData()).IsValid() {
			_ = r.Stream.Send(wire.Log{Event: kind.Log})
		}
	case *pb.Event_InputRequired:
		return d.askForInput(r, kind.InputRequired)
	case *pb.Event_Refusal:
		return refused(r, kind.Refusal)
	case *pb.Event_Failure:
		return outcome{refusal: broken(r, kind.Failure.GetReference())}
	}
	return outcome{}
}

func refused(r *request.Request, refusal *pb.Refusal) outcome {
	switch refusal.GetKind() {
	case pb.RefusalKind_REFUSAL_KIND_UNAVAILABLE:
		return outcome{err: status.Error(codes.Unavailable, refusal.GetMessage())}
	case pb.RefusalKind_REFUSAL_KIND_NOT_FOUND:
		kind := r.Entry.Kind.String()
		if r.Method == wire.ReadResource {
			kind = "resource"
		}
		target, _ := r.Target()
		notFound := wire.NotFound(kind, target)
		if refusal.GetMessage() != "" {
			notFound.Message = refusal.GetMessage()
		}
		return outcome{refusal: notFound}
	case pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY:
		required := refusal.GetRequiredCapabilities()
		if len(required) == 0 || wire.CheckMeta(required) != nil {
			return outcome{err: errors.New("required_capabilities is not a JSON object")}
		}
		return outcome{refusal: wire.MissingCapability(required)}
	}
	if r.Method == wire.CallTool {
		return outcome{result: wire.ToolError(refusal.GetMessage())}
	}
	return outcome{refusal: wire.InvalidParams("%s", refusal.GetMessage())}
}
