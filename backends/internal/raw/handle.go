package raw

import (
	"context"
	"errors"
	"log/slog"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/logging"
	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/recovery"
	"go.opentelemetry.io/otel/attribute"
	otelcodes "go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// method describes a kind of request in the words of OpenTelemetry's MCP conventions.
type method struct {
	name      string
	targetKey attribute.Key
	// namesSpan is false where the targets are too many to name spans by.
	namesSpan bool
	info      grpc.UnaryServerInfo
}

var (
	callTool     = method{"tools/call", "gen_ai.tool.name", true, grpc.UnaryServerInfo{FullMethod: pb.BackendService_CallTool_FullMethodName}}
	readResource = method{"resources/read", "mcp.resource.uri", false, grpc.UnaryServerInfo{FullMethod: pb.BackendService_ReadResource_FullMethodName}}
	getPrompt    = method{"prompts/get", "gen_ai.prompt.name", true, grpc.UnaryServerInfo{FullMethod: pb.BackendService_GetPrompt_FullMethodName}}
	listPage     = method{"resources/list", "mcp.resource.uri", false, grpc.UnaryServerInfo{FullMethod: pb.ListService_ListResources_FullMethodName}}
	complete     = method{"completion/complete", "mcpfront.completion.target", false, grpc.UnaryServerInfo{FullMethod: pb.BackendService_Complete_FullMethodName}}

	asServer = []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindServer)}
)

const maxSpanTarget = 16 << 10

// operation is what a request asks for.
type operation struct {
	*method
	target string
	// arguments are a tool's.
	arguments []byte
	call      *pb.Call
	send      func(*pb.Event) error
	hold      *budget.Hold
	task      *task
}

// run calls a handler under its span. It returns one of: the result, the event
// that ends the call instead, or the status of a call that was given up.
func run[R any](ctx context.Context, i *Instance, op operation, handle func(context.Context) (*R, error)) (*R, *pb.Event, error) {
	ctx, span := i.startSpan(ctx, op)
	defer span.End()
	if op.call == nil {
		op.call = &pb.Call{}
	}
	r := &round{instance: i, call: op.call, send: op.send, hold: op.hold, task: op.task, witness: i.witnessOf(ctx)}
	defer r.end()
	ctx = context.WithValue(ctx, roundKey{}, r)

	var result *R
	err := i.interceptors.around(ctx, op, func(ctx context.Context, _ any) (_ any, err error) {
		if result, err = throughMiddleware(ctx, i, op, handle); err == nil && result == nil {
			err = errors.New("the handler returned neither a result nor an error")
		}
		if ofTool, ok := any(&result).(**pb.ToolResult); ok {
			*ofTool, err = asToolResult(ctx, *ofTool, err)
		}
		return nil, err
	})
	if err == nil {
		return result, nil, nil
	}
	event, err := translate(ctx, op, err)
	return nil, event, err
}

// asToolResult makes an error that the client may see a result that the model reads. A question inside it is still asked.
func asToolResult(ctx context.Context, result *pb.ToolResult, err error) (*pb.ToolResult, error) {
	if public, ok := errors.AsType[*PublicError](err); ok && !IsQuestion(err) {
		result, err = ErrorResult(public.Error()), nil
	}
	if result.GetIsError() {
		MarkFailed(ctx, "tool_error")
	}
	return result, err
}

// translate decides what the client learns of an error, and logs what it does not.
func translate(ctx context.Context, op operation, err error) (*pb.Event, error) {
	if outcome, ok := errors.AsType[*Outcome](err); ok {
		return outcome.Event, nil
	}
	if public, ok := errors.AsType[*PublicError](err); ok {
		return refusal(public.Kind, public.Error()), nil
	}
	if errors.Is(err, budget.ErrNoRoom) {
		MarkFailed(ctx, "no_room")
		return nil, budget.ErrNoRoom
	}
	if code := status.Code(err); ctx.Err() != nil && (errors.Is(err, ctx.Err()) || code == codes.Canceled || code == codes.DeadlineExceeded) {
		MarkFailed(ctx, "cancelled")
		return nil, status.FromContextError(ctx.Err()).Err()
	}
	MarkFailed(ctx, "-32603")
	if witness := roundOf(ctx).witness; witness != nil {
		witness.Failure(err)
	}
	reference := contract.NewReference()
	Logger(ctx).ErrorContext(ctx, "call failed", "reference", reference, "method", op.name, "target", op.target, "error", err)
	return &pb.Event{Kind: &pb.Event_Failure{Failure: &pb.Failure{Reference: reference}}}, nil
}

func withTrace(ctx context.Context, request *pb.CallsRequest) context.Context {
	if parent := request.GetTraceparent(); parent != "" {
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent, "tracestate": request.GetTracestate()})
	}
	if baggage := request.GetBaggage(); baggage != "" {
		ctx = propagation.Baggage{}.Extract(ctx, propagation.MapCarrier{"baggage": baggage})
	}
	return ctx
}

func (i *Instance) startSpan(ctx context.Context, op operation) (context.Context, trace.Span) {
	// A span waits for its exporter, and must not keep a client's long URI in memory.
	name, target := op.name, op.target
	if len(target) > maxSpanTarget {
		target = ValidText(target[:maxSpanTarget]) + "…"
	}
	if op.namesSpan {
		name += " " + target
	}
	ctx, span := i.tracer.Start(ctx, name, asServer...)
	if span.IsRecording() {
		span.SetAttributes(attribute.String("mcp.method.name", op.name), op.targetKey.String(target), attribute.String("mcpfront.backend", i.backend.name))
		if op.method == &callTool {
			span.SetAttributes(attribute.String("gen_ai.operation.name", "execute_tool"))
		}
		if op.task != nil {
			span.SetAttributes(attribute.Int64("mcpfront.task.run", int64(op.task.request.GetTask().GetRun())))
		}
	}
	return ctx, span
}

// MarkFailed records a failure on the span in ctx.
func MarkFailed(ctx context.Context, errorType string) {
	span := trace.SpanFromContext(ctx)
	span.SetAttributes(attribute.String("error.type", errorType))
	span.SetStatus(otelcodes.Error, "")
}

// interceptors wrap handlers rather than the server, so that they also hold on a
// server that belongs to the service.
type interceptors struct {
	logger       *slog.Logger
	log, recover grpc.UnaryServerInterceptor
}

func newInterceptors(logger *slog.Logger) interceptors {
	debug := logging.LoggerFunc(func(ctx context.Context, _ logging.Level, message string, fields ...any) {
		logger.DebugContext(ctx, message, fields...)
	})
	return interceptors{
		logger:  logger,
		log:     logging.UnaryServerInterceptor(debug, logging.WithLogOnEvents(logging.FinishCall)),
		recover: recovery.UnaryServerInterceptor(),
	}
}

func (m interceptors) around(ctx context.Context, op operation, handler grpc.UnaryHandler) (err error) {
	if !m.logger.Enabled(ctx, slog.LevelDebug) { // Gathering the fields costs more than most handlers.
		_, err = m.recover(ctx, nil, &op.info, handler)
		return err
	}
	_, err = m.log(logging.InjectLogField(ctx, "target", op.target), nil, &op.info, func(ctx context.Context, _ any) (any, error) {
		return m.recover(ctx, nil, &op.info, handler)
	})
	return err
}
