package backendstest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// maxRounds ends a call whose handler asks for round after round with no question.
const maxRounds = 1000

// Answer is a client's answer to one question, as MCP's JSON, such as `{"roots":[]}`.
type Answer string

// The answers to [backends.Confirm]. No also declines a form.
const (
	Yes Answer = `{"action":"accept","content":{"confirm":true}}`
	No  Answer = `{"action":"decline"}`
)

// Fill is the answer to [backends.Elicit] with the fields in a JSON object.
func Fill(fields string) Answer { return Answer(`{"action":"accept","content":` + fields + `}`) }

// Say is the answer of the client's model to [backends.Sample].
func Say(text string) Answer {
	quoted, _ := infer.Marshal(text) // A string always has a JSON form.
	return Answer(`{"role":"assistant","model":"test","content":{"type":"text","text":` + string(quoted) + `}}`)
}

// Question is a request that a handler has put to the client.
type Question struct {
	backends.Request
	// Message is the text of a confirmation or a form.
	Message string
}

// roundFunc makes one round of a request, and adds its result to the reply. It returns the event with which the round ended instead.
type roundFunc func(context.Context, *pb.Call, *Reply) (*pb.Event, error)

// converse makes the rounds of a request, and gives the answers to their questions.
func (c *Client) converse(limit time.Duration, answers []Answer, round roundFunc) (reply Reply) {
	c.t.Helper()
	var failure error
	call := c.describe()
	for rounds := 1; reply.Err == nil; rounds++ {
		ctx, cancel := c.context(cmp.Or(limit, c.instance.manifest().GetTimeout().AsDuration()))
		witness := &raw.Witness{Event: reply.addEvent, Failure: func(err error) { failure = err }, Ended: make(chan struct{})}
		event, err := round(raw.WithWitness(ctx, witness), call, &reply)
		// A frontend would have given up, whatever the handler has returned since.
		if err = cmp.Or(err, ctx.Err()); err != nil {
			reply.IsError = false
		}
		if cancel(); errors.Is(err, raw.ErrTaskCancelled) {
			<-witness.Ended
		}
		switch asked := event.GetInputRequired(); {
		case err != nil:
			reply.Err = err
		case event.GetFailure() != nil:
			reply.Err = cmp.Or(failure, errors.New("the result cannot be sent; see the log"))
		case event.GetRefusal() != nil:
			reply.Err = refusalError{event.GetRefusal()}
		case asked == nil:
			for _, block := range reply.Content {
				c.checkMeta([]byte(block.Meta))
			}
			if len(answers) > 0 && reply.Err == nil {
				c.t.Errorf("backendstest: the handler succeeded without asking for the answer %s", answers[0])
			}
			return reply
		case rounds == maxRounds:
			reply.Err = fmt.Errorf("the handler has not finished in %d rounds", maxRounds)
		default:
			call.State = asked.GetState()
			call.InputResponses, reply.Err = c.answer(asked, &answers, &reply)
		}
	}
	return reply
}

func (c *Client) describe() *pb.Call {
	call := &pb.Call{
		Caller: &pb.Caller{
			Issuer: c.Caller.Issuer, Subject: c.Caller.Subject, Scopes: c.Caller.Scopes, Address: c.Caller.Address, Claims: c.Caller.Claims,
		},
		ClientCapabilities: []byte(cmp.Or(c.Capabilities, everyCapability)), WantsProgress: true, LogLevel: pb.LogLevel_LOG_LEVEL_DEBUG,
	}
	for name, values := range c.Headers {
		for _, value := range values {
			call.Headers = append(call.Headers, &pb.Header{Name: name, Value: []byte(value)})
		}
	}
	return call
}

// answer takes an answer for each request of a round, in the order of their keys.
func (c *Client) answer(asked *pb.InputRequired, answers *[]Answer, reply *Reply) ([]byte, error) {
	c.t.Helper()
	var requests map[string]backends.Request
	_ = infer.Unmarshal(asked.GetRequests(), &requests) // A round may have only a state.
	responses := map[string]json.RawMessage{}
	for _, key := range slices.Sorted(maps.Keys(requests)) {
		request := requests[key]
		var params struct {
			Message string `json:"message"`
			Mode    string `json:"mode"`
		}
		_ = infer.Unmarshal(request.Params, &params) // Only an elicitation has these.
		if err := c.mayAsk(request.Method, params.Mode); err != nil {
			return nil, err
		}
		if reply.Questions = append(reply.Questions, Question{request, params.Message}); len(*answers) == 0 {
			return nil, fmt.Errorf("no answer was given for the question %q", cmp.Or(params.Message, request.Method))
		}
		if responses[key], *answers = json.RawMessage((*answers)[0]), (*answers)[1:]; !json.Valid(responses[key]) {
			c.t.Fatalf("backendstest: the answer is not JSON: %s", responses[key])
		}
	}
	return infer.Marshal(responses)
}

// addEvent is called under the lock of the handler's round, and not after that has ended.
func (r *Reply) addEvent(event *pb.Event) {
	if p := event.GetProgress(); p != nil {
		r.Progress = append(r.Progress, Progress{p.GetProgress(), p.GetTotal(), p.GetMessage()})
	} else if log := event.GetLog(); log != nil {
		r.Logs = append(r.Logs, string(log.GetData()))
	}
}

type refusalError struct{ *pb.Refusal }

func (e refusalError) Error() string { return e.GetMessage() }

func (e refusalError) Is(target error) bool {
	return target == backends.ErrNotFound && e.GetKind() == pb.RefusalKind_REFUSAL_KIND_NOT_FOUND
}
