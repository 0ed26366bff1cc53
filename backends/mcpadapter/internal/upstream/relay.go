package upstream

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/backends/internal/source"
	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/translate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	// A call's state starts with one of these: what follows is the server's own
	// state, or the id of a call that is held here.
	serverState = "server:"
	heldState   = "held:"
	// maxEvents is how many events wait for a slow client before more are dropped.
	maxEvents      = 256
	logLevelPrefix = "LOG_LEVEL_"
)

// Relay makes one round of a client's request. It returns the server's result,
// a [raw.Outcome] that asks for input, or an error.
func (s *Session) Relay(ctx context.Context, round *pb.Call, params mcp.Params) (jsontext.Value, error) {
	if s.life.Err() != nil {
		return nil, ErrNotSent
	}
	var given translate.Meta
	_ = json.Unmarshal(round.GetInputResponses(), &given) // Absent answers are no answers.
	if id, ok := strings.CutPrefix(string(round.GetState()), heldState); ok {
		return s.resume(ctx, id, round, given)
	}
	c := &call{
		id:        rand.Text(),
		caller:    identity{round.GetCaller().GetIssuer(), round.GetCaller().GetSubject()},
		events:    make(chan *pb.Event, maxEvents),
		questions: make(chan *question),
		done:      make(chan struct{}),
	}
	params.SetMeta(s.meta(ctx, c, round))
	if s.modern() {
		continueRound(params, given, strings.TrimPrefix(string(round.GetState()), serverState))
	}
	e := &exchange{call: c, header: source.Outgoing(ctx, source.Forwarded(round), nil)}
	if err := s.setArguments(e, params); err != nil {
		return nil, err
	}
	// The request may outlast this round, while the client is asked a question.
	detached, cancel := context.WithCancel(context.WithoutCancel(ctx))
	c.cancel = cancel
	started := s.calls.start(c, func() {
		s.workers.Go(func() {
			c.result, c.err = s.exchange(detached, e, params)
			s.calls.finish(c, e.response.Load() != nil)
			cancel()
			close(c.done)
		})
	})
	if !started {
		cancel()
		return nil, ErrNotSent
	}
	return s.await(ctx, c, round)
}

// await passes on a call's events until it ends or asks a question.
func (s *Session) await(ctx context.Context, c *call, round *pb.Call) (jsontext.Value, error) {
	for {
		select {
		case event := <-c.events:
			raw.Send(ctx, event)
		case q := <-c.questions:
			if !q.suits(round) {
				q.answer <- nil
				continue
			}
			return nil, s.hold(c, q)
		case <-c.done:
			for len(c.events) > 0 {
				raw.Send(ctx, <-c.events)
			}
			if c.err != nil {
				return nil, c.err
			}
			return complete(c.result)
		case <-ctx.Done():
			c.cancel()
			return nil, ctx.Err()
		}
	}
}

// complete returns a result unless it asks for input.
func complete(result jsontext.Value) (jsontext.Value, error) {
	var head struct {
		Type     string         `json:"resultType"`
		Requests jsontext.Value `json:"inputRequests"`
		State    string         `json:"requestState"`
	}
	if err := json.Unmarshal(result, &head); err != nil {
		return nil, fmt.Errorf("decode the server's result: %w", err)
	}
	switch head.Type {
	case "", "complete":
		return result, nil
	case "input_required":
		if head.Requests.Kind() != '{' {
			head.Requests = nil
		}
		return nil, inputRequired(head.Requests, serverState+head.State)
	default:
		return nil, fmt.Errorf("the server's result has the unknown type %q", head.Type)
	}
}

func inputRequired(requests jsontext.Value, state string) error {
	return &raw.Outcome{Event: &pb.Event{Kind: &pb.Event_InputRequired{InputRequired: &pb.InputRequired{Requests: requests, State: []byte(state)}}}}
}

// capabilities are those of a client that a server can use through the adapter.
type capabilities struct {
	Elicitation jsontext.Value `json:"elicitation,omitzero"`
	Sampling    jsontext.Value `json:"sampling,omitzero"`
	Roots       jsontext.Value `json:"roots,omitzero"`
}

func capabilitiesOf(round *pb.Call) (declared capabilities) {
	_ = json.Unmarshal(round.GetClientCapabilities(), &declared) // Absent ones are none.
	return declared
}

func (s *Session) meta(ctx context.Context, c *call, round *pb.Call) mcp.Meta {
	var given translate.Meta
	_ = json.Unmarshal(round.GetMeta(), &given) // It may be absent.
	meta := mcp.Meta{}
	for key, value := range given.Foreign() {
		meta[key] = value
	}
	trace := propagation.MapCarrier{}
	source.Propagator.Inject(ctx, trace)
	for key, value := range trace {
		meta[key] = value
	}
	if round.GetWantsProgress() {
		meta["progressToken"] = c.id
	}
	if s.modern() {
		declared, _ := json.Marshal(capabilitiesOf(round)) // It was decoded from JSON.
		meta[mcp.MetaKeyClientCapabilities] = jsontext.Value(declared)
		if level := round.GetLogLevel(); level != pb.LogLevel_LOG_LEVEL_UNSPECIFIED {
			meta[mcp.MetaKeyLogLevel] = strings.ToLower(strings.TrimPrefix(level.String(), logLevelPrefix)) //nolint:staticcheck // Deprecated in MCP, and still in use.
		}
	}
	return meta
}

func continueRound(params mcp.Params, given translate.Meta, state string) {
	var answers mcp.InputResponseMap
	for key, answer := range given {
		if answers == nil {
			answers = mcp.InputResponseMap{}
		}
		answers[key] = &verbatim{encoded: answer}
	}
	switch params := params.(type) {
	case *mcp.CallToolParams:
		params.InputResponses, params.RequestState = answers, state
	case *mcp.ReadResourceParams:
		params.InputResponses, params.RequestState = answers, state
	case *mcp.GetPromptParams:
		params.InputResponses, params.RequestState = answers, state
	}
}

// verbatim is a client's answer that the SDK sends on unchanged. The embedded
// type only makes it one of the SDK's results.
type verbatim struct {
	mcp.ElicitResult
	encoded jsontext.Value
}

func (v *verbatim) MarshalJSON() ([]byte, error) { return v.encoded, nil }
