package raw

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"maps"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.opentelemetry.io/otel/trace"

	"github.com/mcpfront/mcpfront/internal/budget"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/httptool"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// round is one request in progress, whether it came in an RPC of its own, on a reused stream or directly.
type round struct {
	instance *Instance
	call     *pb.Call
	// hold is nil in a completion, and outside a call.
	hold *budget.Hold
	// task is nil unless the call may become a task.
	task *task
	// witness is nil outside package backendstest.
	witness *Witness

	mu sync.Mutex
	// send is nil once the handler has returned, and in a completion.
	send func(*pb.Event) error
	// stage stands for the checkpoint that the handler has last read or saved, and questions counts those that it has put in each stage.
	stage     string
	questions map[string]int
}

type roundKey struct{}

func roundOf(ctx context.Context) *round {
	if r, ok := ctx.Value(roundKey{}).(*round); ok {
		return r
	}
	return &round{}
}

func (r *round) end() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.send = nil; r.witness != nil {
		close(r.witness.Ended)
	}
}

// bookmark returns a function that counts the questions from this place again, for a handler that middleware calls once more.
func (r *round) bookmark() (rewind func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	stage, questions := r.stage, maps.Clone(r.questions)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.stage, r.questions = stage, maps.Clone(questions)
	}
}

// CallOf returns the call that ctx belongs to, or nil.
func CallOf(ctx context.Context) *pb.Call { return roundOf(ctx).call }

// InstanceID returns the id of the instance that runs the call, or is empty outside a call.
func InstanceID(ctx context.Context) string {
	if i := roundOf(ctx).instance; i != nil {
		return i.identity.GetId()
	}
	return ""
}

// Logger returns the logger of the instance that runs the call, with the trace id.
func Logger(ctx context.Context) *slog.Logger {
	logger := slog.Default()
	if i := roundOf(ctx).instance; i != nil {
		logger = i.logger
	}
	if span := trace.SpanContextFromContext(ctx); span.HasTraceID() {
		return logger.With("trace_id", span.TraceID().String())
	}
	return logger
}

// MaxMessageBytes returns the message limit of the instance that runs the call.
func MaxMessageBytes(ctx context.Context) int {
	if i := roundOf(ctx).instance; i != nil && i.maxMessageBytes > 0 {
		return i.maxMessageBytes
	}
	return contract.MaxMessageBytes
}

// Routes returns those of all the route tools of the backend that serves the call in ctx.
func Routes(ctx context.Context) []httptool.Route {
	if i := roundOf(ctx).instance; i != nil {
		return i.routes()
	}
	return nil
}

// Hold returns where a call takes room for the answer of an adapted service. The
// room is given back once the call's result has gone to the frontend.
func Hold(ctx context.Context) *budget.Hold {
	if hold := roundOf(ctx).hold; hold != nil {
		return hold
	}
	return &budget.Hold{}
}

// NextQuestion counts the questions that a handler has put in this round, from 0. A handler that has read or saved
// a checkpoint may have skipped earlier questions, so each checkpoint is a stage with a count of its own. The first stage is empty.
func NextQuestion(ctx context.Context) (stage string, place int) {
	r := roundOf(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.questions == nil {
		r.questions = map[string]int{}
	}
	r.questions[r.stage]++
	return r.stage, r.questions[r.stage] - 1
}

func (r *round) enterStage(checkpoint []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(checkpoint) > 0 {
		sum := sha256.Sum256(checkpoint)
		r.stage = hex.EncodeToString(sum[:16])
	}
}

// Declares reports whether a client's capabilities have a member at a path of names.
func Declares(capabilities jsontext.Value, path ...string) bool {
	for _, name := range path {
		var members map[string]jsontext.Value
		_ = json.Unmarshal(capabilities, &members) // What is not an object declares nothing.
		capabilities = members[name]
	}
	return len(capabilities) > 0 && capabilities.Kind() != 'n'
}

// WantsLog reports whether a log event of that level would reach the client.
func WantsLog(ctx context.Context, level pb.LogLevel) bool {
	lowest := CallOf(ctx).GetLogLevel()
	return lowest != pb.LogLevel_LOG_LEVEL_UNSPECIFIED && level >= lowest
}

// Send sends an event that is no outcome, if it is wanted and the call is
// still running. It is safe for concurrent use.
func Send(ctx context.Context, event *pb.Event) {
	r := roundOf(ctx)
	progress, log := event.GetProgress(), event.GetLog()
	wanted := progress != nil && r.call.GetWantsProgress() || log != nil && WantsLog(ctx, log.GetLevel()) || event.GetTokenRefused() != nil
	r.mu.Lock()
	defer r.mu.Unlock()
	if wanted && r.send != nil && r.witness != nil {
		r.witness.Event(event)
	}
	if wanted && r.send != nil {
		_ = r.send(event) // A broken stream cancels ctx.
	}
}

// AddedToken returns the Authorization header that has been added to a call, or nil.
func AddedToken(call *pb.Call) *pb.Header {
	for _, line := range call.GetHeaders() {
		if line.GetName() == "Authorization" && line.GetOrigin() != pb.HeaderOrigin_HEADER_ORIGIN_UNSPECIFIED {
			return line
		}
	}
	return nil
}

// TokenRefused tells the frontend that the token which was added to the call, if there is one, has not been accepted.
func TokenRefused(ctx context.Context) {
	if AddedToken(CallOf(ctx)) != nil {
		Send(ctx, &pb.Event{Kind: &pb.Event_TokenRefused{TokenRefused: &pb.TokenRefused{}}})
	}
}

// Outcome is an error that ends a call with a request for input or a refusal.
type Outcome struct { //nolint:errname // Like io.EOF, it steers a call and is no failure.
	Event *pb.Event
	// Lacks names the capability that a question needs, if the client has not declared it.
	Lacks string
}

func (o *Outcome) Error() string {
	if refusal := o.Event.GetRefusal(); refusal != nil {
		return refusal.GetMessage()
	}
	if o.Lacks != "" {
		return "the client cannot be asked, because it does not support " + o.Lacks
	}
	return "the call needs input from the client, so the handler must return this error, or wrap it with %w"
}

// IsQuestion reports whether an error, however it is wrapped, asks something of a client that can answer.
func IsQuestion(err error) bool {
	outcome, ok := errors.AsType[*Outcome](err)
	return ok && outcome.Event.GetInputRequired() != nil && outcome.Lacks == ""
}

// Refuse returns the error that refuses a call. The client sees the message.
func Refuse(kind pb.RefusalKind, message string) error {
	return &Outcome{Event: refusal(kind, message)}
}

func refusal(kind pb.RefusalKind, message string) *pb.Event {
	return &pb.Event{Kind: &pb.Event_Refusal{Refusal: &pb.Refusal{Kind: kind, Message: ValidText(message)}}}
}

// PublicError is an error whose text the client may see: as a tool's error
// result, and otherwise as a refusal of its kind.
type PublicError struct {
	Kind pb.RefusalKind
	Err  error
}

func (e *PublicError) Error() string { return e.Err.Error() }
func (e *PublicError) Unwrap() error { return e.Err }

// ErrorResult is a tool's error that the model reads.
func ErrorResult(text string) *pb.ToolResult {
	return &pb.ToolResult{IsError: true, Content: []*pb.Content{TextContent(text)}}
}

// TextContent is a text block.
func TextContent(text string) *pb.Content {
	return &pb.Content{Kind: &pb.Content_Text{Text: ValidText(text)}}
}

// ValidText replaces invalid UTF-8, which would fail a whole gRPC message.
func ValidText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
