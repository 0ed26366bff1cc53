package raw_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const yes = `{"action":"accept","content":{"confirm":true}}`

// answer repeats a call with one answer, and the state of an earlier round.
func (c caller) answer(t *testing.T, earlier *pb.CallToolResponse, key, answer string) *pb.CallToolResponse {
	t.Helper()
	return c.call(t, "run", "", &pb.Call{State: earlier.GetEvent().GetInputRequired().GetState(), InputResponses: fmt.Appendf(nil, "{%q:%s}", key, answer)})
}

func asks(outcome *pb.CallToolResponse, text string) bool {
	return strings.Contains(string(outcome.GetEvent().GetInputRequired().GetRequests()), text)
}

func TestConfirmTrustsOnlyTheAnswerToItsOwnQuestion(t *testing.T) {
	t.Parallel()
	var price atomic.Int32
	client, _, _ := connect(t, withTool(func(ctx context.Context) (string, error) {
		return "paid", backends.Confirm(ctx, fmt.Sprintf("Pay %d?", price.Load()))
	}), backends.Config{})

	asked := client.answer(t, nil, "confirm", yes)
	if !asks(asked, "Pay 0?") {
		t.Fatalf("an answer without state: %v", asked)
	}
	if got := client.answer(t, asked, "other", yes); !asks(got, "Pay 0?") {
		t.Errorf("an answer under another key: %v", got)
	}
	for _, no := range []string{
		`{"action":"decline","content":{"confirm":true}}`, `{"action":"cancel"}`, `{"action":"accept"}`,
		`{"action":"accept","content":{"confirm":false}}`, `{"action":"accept","content":null}`, `null`, `7`,
	} {
		if got := client.answer(t, asked, "confirm", no); !got.GetResult().GetIsError() {
			t.Errorf("%s: %v", no, got)
		}
	}
	if got := client.answer(t, asked, "confirm", yes); textOf(got) != "paid" {
		t.Errorf("a yes: %v", got)
	}
	price.Store(9)
	if got := client.answer(t, asked, "confirm", yes); !asks(got, "Pay 9?") {
		t.Errorf("a yes to an earlier price: %v", got)
	}
}

func TestQuestionsFollowEachOtherAcrossInstances(t *testing.T) {
	t.Parallel()
	type form struct {
		ID int64 `json:"id" minimum:"1"`
	}
	b := withTool(func(ctx context.Context) (string, error) {
		filled, err := backends.Elicit[form](ctx, "Which?")
		if err != nil {
			return "", err
		}
		roots, err := backends.Roots(ctx)
		if err != nil {
			return "", err
		}
		text, err := backends.Sample(ctx, backends.Sampling{Prompt: "Say something"})
		return fmt.Sprint(filled.ID, roots, text), err
	})
	one, _, _ := connect(t, b, backends.Config{})
	other, _, _ := connect(t, b, backends.Config{})

	round := one.call(t, "run", "", nil)
	if got := other.answer(t, round, "elicit", `{"action":"accept","content":{"id":0}}`); !strings.Contains(textOf(got), "id: minimum") {
		t.Errorf("an answer outside the form: %v", got)
	}
	round = other.answer(t, round, "elicit", `{"action":"accept","content":{"id":9223372036854775807}}`)
	round = one.answer(t, round, "roots2", `{"roots":[{"uri":"file:///a","name":"a"}]}`)
	for _, content := range []string{`{"type":"text","text":"hi"}`, `[{"type":"image"},{"type":"text","text":"hi"}]`} {
		if got := other.answer(t, round, "sample3", `{"content":`+content+`}`); textOf(got) != "9223372036854775807 [{file:///a a}]hi" {
			t.Errorf("got %v", got)
		}
	}
}

func TestOwnStateComesBackAndCapabilitiesAreRequired(t *testing.T) {
	t.Parallel()
	client, _, _ := connect(t, withTool(func(ctx context.Context) (string, error) {
		if answers, state := backends.Answers(ctx); state != nil {
			return string(state) + string(answers["b"]), nil
		}
		if err := backends.Require(ctx, "elicitation", "url"); err != nil {
			return "", err
		}
		return "", backends.Ask(map[string]backends.Request{"a": {Method: "roots/list"}, "b": {Method: "roots/list"}}, []byte("mine"))
	}), backends.Config{})

	refusal := client.call(t, "run", "", &pb.Call{ClientCapabilities: []byte(`{"elicitation":{"form":{}}}`)}).GetEvent().GetRefusal()
	if refusal.GetKind() != pb.RefusalKind_REFUSAL_KIND_MISSING_CAPABILITY || string(refusal.GetRequiredCapabilities()) != `{"elicitation":{"url":{}}}` {
		t.Errorf("got %v", refusal)
	}
	round := client.call(t, "run", "", &pb.Call{ClientCapabilities: []byte(`{"elicitation":{"url":{}}}`)})
	if !asks(round, `{"a":{"method":"roots/list"},"b":`) || textOf(client.answer(t, round, "b", "{}")) != "mine{}" {
		t.Errorf("got %v", round)
	}
}
