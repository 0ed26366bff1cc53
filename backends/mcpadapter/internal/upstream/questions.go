package upstream

import (
	"context"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends/mcpadapter/internal/translate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// A server from before 2026-07-28 asks its questions in the middle of a call.
// That call is held open here while the client's round ends with the question,
// and its next round brings the answer.
const (
	methodElicit = "elicitation/create"
	methodSample = "sampling/createMessage"

	holdTimeout = 10 * time.Minute
	maxHeld     = 1024
)

// question is a server's request to its client.
type question struct {
	Method string         `json:"method"`
	Params jsontext.Value `json:"params"`

	call *call
	// answer takes the client's result, or nil if the client cannot be asked.
	answer chan jsontext.Value
}

func (q *question) suits(round *pb.Call) bool {
	declared := capabilitiesOf(round)
	return q.Method == methodElicit && declared.Elicitation != nil || q.Method == methodSample && declared.Sampling != nil
}

type hold struct {
	question *question
	expiry   *time.Timer
}

// noteQuestion is the tap's part: only it knows which call a request came with.
func (s *Session) noteQuestion(request *jsonrpc.Request, c *call) {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	// One that the SDK finds malformed is never taken out again.
	if c != nil && len(s.calls.asked) < maxHeld {
		s.calls.asked[request.ID] = &question{Method: request.Method, Params: jsontext.Value(request.Params), call: c, answer: make(chan jsontext.Value, 1)}
	}
}

// answering is the SDK's part: it hands a question to its call, and returns the answer.
func (s *Session) answering(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method != methodElicit && method != methodSample {
			return next(ctx, method, request)
		}
		s.calls.mu.Lock()
		q := s.calls.asked[request.GetID()]
		delete(s.calls.asked, request.GetID())
		s.calls.mu.Unlock()
		if q == nil {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "mcpfront cannot tell which call this request belongs to; try again when no other call is running"}
		}
		for offer := q.call.questions; ; offer = nil {
			select {
			case offer <- q:
			case answer := <-q.answer:
				if answer == nil {
					return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "the client does not support " + method}
				}
				return &verbatim{encoded: answer}, nil
			case <-q.call.done:
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "the call has ended"}
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
	}
}

// hold keeps a call for its next round, and returns the outcome of this one.
func (s *Session) hold(c *call, q *question) error {
	requests, err := json.Marshal(map[string]*question{q.Method: q}, jsontext.AllowInvalidUTF8(true))
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	if len(s.calls.held) >= maxHeld {
		err = public("%d calls are waiting for an answer already; try again later", maxHeld)
	}
	if err != nil {
		c.cancel()
		return err
	}
	s.calls.held[c.id] = &hold{question: q, expiry: time.AfterFunc(holdTimeout, func() {
		if s.release(c.id) != nil {
			c.cancel()
		}
	})}
	return inputRequired(requests, heldState+c.id)
}

// release returns the question of a held call, once.
func (s *Session) release(id string) *question {
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	h := s.calls.held[id]
	if h == nil {
		return nil
	}
	delete(s.calls.held, id)
	h.expiry.Stop()
	return h.question
}

func (s *Session) resume(ctx context.Context, id string, round *pb.Call, given translate.Meta) (jsontext.Value, error) {
	q := s.release(id)
	if q == nil {
		return nil, public("the question was answered already, has expired, or is held by another replica; make the call again")
	}
	answer, ok := given[q.Method]
	if !ok {
		return nil, s.hold(q.call, q)
	}
	q.answer <- answer
	return s.await(ctx, q.call, round)
}
