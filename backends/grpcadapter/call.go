package grpcadapter

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/mcpfront/mcpfront/backends/grpcadapter/internal/protoschema"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// envelopeBytes is left free in a result for all but a stream's messages.
const envelopeBytes = 4 << 10

// method is a unary or server-streaming method.
type method struct {
	*server
	descriptor protoreflect.MethodDescriptor
	types      *types
	conduct    source.Conduct
}

func (m *method) call(ctx context.Context, call *mcpfrontv1.CallToolRequest) (*mcpfrontv1.ToolResult, error) {
	m.budget.Store(raw.Hold(ctx).Budget())
	ctx, cancel := m.limit(ctx)
	defer cancel()
	stream, err := m.send(ctx, call)
	if err != nil {
		return nil, err
	}
	if m.descriptor.IsStreamingServer() {
		return m.collect(ctx, stream)
	}
	types := m.types.forResponse(ctx)
	answer, losses, err := m.receive(ctx, stream, types)
	if status.Code(err) == codes.Unavailable && m.conduct.Repeatable {
		// The first request may have run, so its error stands if the second cannot be sent.
		if stream, unsent := m.send(ctx, call); unsent == nil {
			answer, losses, err = m.receive(ctx, stream, types)
		}
	}
	if err != nil {
		return m.explain(ctx, err)
	}
	if answer == nil {
		return raw.ErrorResult(lossNote(losses)), nil
	}
	return &mcpfrontv1.ToolResult{StructuredContent: answer, Note: lossNote(losses)}, nil
}

// lossNote tells a model what an answer had that its JSON has not. It is empty if nothing was lost.
func lossNote(losses []string) string {
	if losses == nil {
		return ""
	}
	return "The call ran, but these parts of its answer have no JSON form, and are left out:\n- " + strings.Join(losses, "\n- ")
}

// send converts a call's arguments, and sends them to the service.
func (m *method) send(ctx context.Context, call *mcpfrontv1.CallToolRequest) (grpc.ClientStream, error) {
	done, err := m.converting.Wait(ctx, len(call.GetArguments()))
	if err != nil {
		return nil, err
	}
	defer done()
	request, err := protoschema.Decode(call.GetArguments(), m.descriptor.Input(), m.types.forRequest(ctx))
	if err == nil {
		ctx, err = m.outgoing(ctx, source.Forwarded(call.GetCall()))
	} else {
		err = fmt.Errorf(contract.InvalidArguments+"%w", err)
	}
	if err != nil {
		return nil, raw.Refuse(mcpfrontv1.RefusalKind_REFUSAL_KIND_INVALID_PARAMS, err.Error())
	}
	stream, err := m.open(ctx, request)
	return watchedStream{stream, m.health, &m.access, call.GetCall()}, err
}

// limit leaves a stream shortly before the call's time is up, so that what has arrived is still returned.
func (m *method) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok && m.descriptor.IsStreamingServer() {
		return context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/4, time.Second)))
	}
	return context.WithCancel(ctx)
}

// open uses a stream for a unary method too: only an error from opening one
// proves that the request never left.
func (m *method) open(ctx context.Context, request proto.Message) (grpc.ClientStream, error) {
	stream, err := m.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: m.descriptor.IsStreamingServer()}, "/"+origin(m.descriptor))
	if err != nil {
		raw.Logger(ctx).Warn("cannot reach the service", "error", err)
		return nil, raw.Refuse(mcpfrontv1.RefusalKind_REFUSAL_KIND_UNAVAILABLE, "the service behind "+m.name+" cannot be reached")
	}
	// After EOF, receiving tells why the stream ended.
	if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("send to %s: %w", origin(m.descriptor), err)
	}
	return stream, nil
}

// receive returns the next message as [protoschema.Answer] does.
func (m *method) receive(ctx context.Context, stream grpc.ClientStream, types resolver) (answer jsontext.Value, losses []string, err error) {
	// A message without fields keeps all that it receives as bytes, which gives their exact count.
	var received emptypb.Empty
	if err := stream.RecvMsg(&received); err != nil && budget.Refused(stream) {
		return nil, nil, budget.ErrNoRoom
	} else if err != nil {
		return nil, nil, err
	}
	encoded := received.ProtoReflect().GetUnknown()
	raw.Hold(ctx).Received(budget.Adapted, len(encoded))
	done, err := m.converting.Wait(ctx, len(encoded))
	if err != nil {
		return nil, nil, status.FromContextError(err).Err()
	}
	defer done()
	answer, losses = protoschema.Answer(encoded, m.descriptor.Output(), types)
	return answer, losses, nil
}

func (m *method) collect(ctx context.Context, stream grpc.ClientStream) (*mcpfrontv1.ToolResult, error) {
	var collected protoschema.Stream
	types, room := m.types.forResponse(ctx), m.options.MaxMessageBytes-envelopeBytes
	// firstLosses are those of the first message that had any.
	var firstLosses []string
	for collected.Truncated == "" {
		message, losses, err := m.receive(ctx, stream, types)
		if firstLosses == nil {
			firstLosses = losses
		}
		room -= len(message) + len(",")
		switch {
		case errors.Is(err, io.EOF):
			return streamResult(collected, firstLosses)
		case status.Code(err) == codes.DeadlineExceeded && nearlyOver(ctx):
			collected.Truncated = "The call's time (timeout) was up."
		case err != nil:
			return m.interrupted(ctx, collected, err)
		case message == nil:
			collected.Truncated = "A message has no JSON form."
		case len(collected.Messages) == m.config.MaxStreamMessages:
			collected.Truncated = fmt.Sprintf("There are more than %d messages (max_stream_messages).", m.config.MaxStreamMessages)
		case room < 0:
			collected.Truncated = fmt.Sprintf("The messages take more than %d bytes (max_message_bytes).", m.options.MaxMessageBytes)
		default:
			collected.Messages = append(collected.Messages, message)
			raw.Send(ctx, &mcpfrontv1.Event{Kind: &mcpfrontv1.Event_Progress{Progress: &mcpfrontv1.Progress{
				Progress: float64(len(collected.Messages)), Message: "messages received",
			}}})
		}
	}
	return streamResult(collected, firstLosses)
}

// nearlyOver tells our deadline from one inside the service. The server can notice ours before we do.
func nearlyOver(ctx context.Context) bool {
	deadline, ok := ctx.Deadline()
	return ok && time.Until(deadline) < 100*time.Millisecond
}

func streamResult(collected protoschema.Stream, losses []string) (*mcpfrontv1.ToolResult, error) {
	encoded, err := json.Marshal(collected)
	return &mcpfrontv1.ToolResult{StructuredContent: encoded, Note: lossNote(losses)}, err
}

// interrupted explains an error in a stream, and adds what came before it.
func (m *method) interrupted(ctx context.Context, collected protoschema.Stream, cause error) (*mcpfrontv1.ToolResult, error) {
	result, err := m.explain(ctx, cause)
	if err != nil || len(collected.Messages) == 0 {
		return result, err
	}
	encoded, err := json.Marshal(collected.Messages)
	result.Content = append(result.Content, raw.TextContent("Messages before the error: "+string(encoded)))
	return result, err
}
