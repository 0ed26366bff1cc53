package task

import (
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// A request for input ends a run, as it ends a round of a call. The answers
// gather in the stored request, and the next run is offered once it has them all.

// encodeRequest returns the part Request.
func encodeRequest(request *pb.CallToolRequest) []byte {
	encoded, _ := proto.Marshal(contract.ForLaterRun(request)) // Its strings were decoded from protobuf.
	return encoded
}

// Request decodes the part of that name.
func (r *Record) Request() *pb.CallToolRequest {
	request := &pb.CallToolRequest{}
	if proto.Unmarshal(r.part(Request), request) != nil || request.Call == nil {
		request.Call = &pb.Call{}
	}
	return request
}

// Outcome decodes the part of that name.
func (r *Record) Outcome() *pb.CallToolResponse {
	outcome := &pb.CallToolResponse{}
	_ = proto.Unmarshal(r.part(Outcome), outcome) // It is sealed as it was encoded.
	return outcome
}

// ask needs the part Request.
func (r *Record) ask(required *pb.InputRequired) {
	request := r.Request()
	questions, missing, err := wire.ParseCapabilities(request.GetCall().GetClientCapabilities()).Questions(required)
	switch {
	case err != nil:
		r.Fail(wire.Internal("backend %q has asked for input in a form that cannot be passed on", r.Backend))
	case missing != wire.Capabilities{}:
		r.Fail(wire.MissingCapability(wire.Marshal(missing)))
	case r.Rounds >= maxRounds:
		r.Fail(wire.Problem("task_stopped", "the task was stopped, since its tool still asked for input after %d rounds", maxRounds))
	default:
		r.Rounds++
		request.Call.State, request.Call.InputResponses = required.GetState(), nil
		r.setPart(Request, encodeRequest(request))
		r.fire(asked)
		if r.setQuestions(questions); len(questions) == 0 {
			// A request with only a state means "not yet".
			r.NotBefore = time.Now().Add(offerPause)
		}
	}
}

func (r *Record) setQuestions(questions map[string]wire.InputRequest) {
	if len(questions) > 0 {
		r.setPart(Questions, wire.Marshal(questions))
		return
	}
	r.setPart(Questions, nil)
	r.fire(answered)
}

func (r *Record) openQuestions() (questions map[string]wire.InputRequest) {
	_ = json.Unmarshal(r.part(Questions), &questions) // Without that part there are none.
	return questions
}

// clientKey makes a backend's key unique in the task's life, as MCP asks.
func (r *Record) clientKey(key string) string { return fmt.Sprintf("%s.%d", key, r.Run) }

// Questions returns the requests for input that have no answer, under the keys that a client sees. It needs the part of that name.
func (r *Record) Questions() map[string]wire.InputRequest {
	keyed := map[string]wire.InputRequest{}
	for key, question := range r.openQuestions() {
		keyed[r.clientKey(key)] = question
	}
	return keyed
}

// Answer takes the answers to open questions, and ignores any others. It reports false if
// the round's answers would have over maxBytes. It needs the parts Request and Questions.
func (r *Record) Answer(given map[string]jsontext.Value, maxBytes int) (fits bool) {
	request, questions, answers := r.Request(), r.openQuestions(), map[string]jsontext.Value{}
	_ = json.Unmarshal(request.GetCall().GetInputResponses(), &answers, jsontext.AllowDuplicateNames(true)) // At first there are none.
	open := len(questions)
	maps.DeleteFunc(questions, func(key string, _ wire.InputRequest) bool {
		answer, has := given[r.clientKey(key)]
		if has {
			answers[key] = answer
		}
		return has
	})
	if r.Phase != Asking || len(questions) == open {
		return true
	}
	if request.Call.InputResponses = wire.Marshal(answers); proto.Size(request) > maxBytes {
		return false
	}
	r.setPart(Request, encodeRequest(request))
	r.setQuestions(questions)
	r.grown = true
	return true
}
