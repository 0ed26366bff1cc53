package backends

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The first byte of a call's state says who wrote it, so that a handler's own
// state can never pass for a record of answers.
const (
	ownState    = "o"
	recordState = "r"
)

// Request is one of MCP's requests to a client.
type Request struct {
	// Method is "elicitation/create", "sampling/createMessage" or "roots/list".
	Method string          `json:"method"`
	Params json.RawMessage `json:"params,omitzero"`
}

// Ask returns the error that ends this round of a call with requests for input.
// The client then repeats the call, perhaps on another instance, and [Answers]
// gives its answers and this state. Either argument may be empty, but not both.
//
// It is the raw form of [Confirm], [Elicit], [Sample] and [Roots]. A handler
// uses it or them, not both.
func Ask(requests map[string]Request, state []byte) error {
	if len(state) > 0 {
		state = append([]byte(ownState), state...)
	}
	return inputRequired(requests, state, "")
}

// Answers returns the client's answers by the keys of [Ask], and the state that
// was given to it. The frontend has checked the state, but a client can send
// answers unasked: where that matters, ask with a state and require it.
func Answers(ctx context.Context) (answers map[string]json.RawMessage, state []byte) {
	call := raw.CallOf(ctx)
	if infer.Unmarshal(call.GetInputResponses(), &answers) != nil {
		answers = nil
	}
	if own, ok := bytes.CutPrefix(call.GetState(), []byte(ownState)); ok {
		state = own
	}
	return answers, state
}

// Require returns nil if the client declared a capability, such as "sampling",
// or with more names one inside it, such as "elicitation", "url". Otherwise it
// returns the error that refuses the call for lack of it.
func Require(ctx context.Context, capability string, inside ...string) error {
	path := append([]string{capability}, inside...)
	if raw.Declares(raw.CallOf(ctx).GetClientCapabilities(), path...) {
		return nil
	}
	required := json.RawMessage("{}")
	for _, name := range slices.Backward(path) {
		required, _ = infer.Marshal(map[string]json.RawMessage{name: required}) // It is valid by construction.
	}
	return &raw.Outcome{Event: &pb.Event{Kind: &pb.Event_Refusal{Refusal: &pb.Refusal{
		Kind:                 pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY,
		Message:              "the client did not declare the capability " + strings.Join(path, "."),
		RequiredCapabilities: required,
	}}}}
}

func inputRequired(requests map[string]Request, state []byte, lacks string) (err error) {
	if len(requests) == 0 && len(state) == 0 {
		return errors.New("ask for input: there is neither a request nor a state")
	}
	required := &pb.InputRequired{State: state}
	if len(requests) > 0 {
		if required.Requests, err = infer.Marshal(requests); err != nil {
			return fmt.Errorf("ask for input: %w", err)
		}
	}
	return &raw.Outcome{Event: &pb.Event{Kind: &pb.Event_InputRequired{InputRequired: required}}, Lacks: lacks}
}

// exchange is a question that was put. The last one of a record awaits its answer.
type exchange struct {
	Key    string          `json:"k"`
	Digest []byte          `json:"d"`
	Answer json.RawMessage `json:"a,omitzero"`
	// Stage stands for the task's checkpoint under which it was put, if there was one.
	Stage string `json:"s,omitzero"`
}

// recordOf returns the questions of a call's earlier rounds, with their answers.
func recordOf(ctx context.Context) (record []exchange) {
	state, ok := bytes.CutPrefix(raw.CallOf(ctx).GetState(), []byte(recordState))
	if !ok || infer.Unmarshal(state, &record) != nil || len(record) == 0 {
		return nil
	}
	answers, _ := Answers(ctx)
	last := &record[len(record)-1]
	last.Answer = answers[last.Key]
	return record
}

// question decodes the answer to a request, or returns the error that asks it.
// An answer counts only if the state shows that this very request was put, at
// this same place among the handler's questions since its last checkpoint.
func question[P, A any](ctx context.Context, key, method string, params P) (answer A, err error) {
	encoded, err := infer.Marshal(params)
	if err != nil {
		return answer, fmt.Errorf("ask for input: %w", err)
	}
	stage, place := raw.NextQuestion(ctx)
	var record, ofOtherStages []exchange
	for _, earlier := range recordOf(ctx) {
		if earlier.Stage == stage {
			record = append(record, earlier)
		} else {
			ofOtherStages = append(ofOtherStages, earlier)
		}
	}
	digest := sha256.Sum256(append([]byte(method), encoded...))
	if place < len(record) && bytes.Equal(record[place].Digest, digest[:]) && record[place].Answer != nil {
		if err := infer.Unmarshal(record[place].Answer, &answer); err != nil {
			return answer, ToolError("the client's answer to %s is invalid: %w", method, err)
		}
		return answer, nil
	}
	if place > 0 {
		key += strconv.Itoa(place + 1)
	}
	state, err := infer.Marshal(slices.Concat(ofOtherStages, record[:min(place, len(record))], []exchange{{Key: key, Digest: digest[:], Stage: stage}}))
	if err != nil {
		return answer, fmt.Errorf("ask for input: %w", err)
	}
	return answer, inputRequired(map[string]Request{key: {Method: method, Params: encoded}}, append([]byte(recordState), state...), lacking(ctx, method))
}

// lacking returns the capability that a question needs, if the client has not declared it.
func lacking(ctx context.Context, method string) string {
	capability, _, _ := strings.Cut(method, "/")
	has := func(inside ...string) bool { return Require(ctx, capability, inside...) == nil }
	switch {
	case !has():
		return capability
	case capability == "elicitation" && has("url") && !has("form"):
		return "forms"
	default:
		return ""
	}
}
