package security

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const yes = `{"action":"accept","content":{"confirm":true}}`

func startAskingDesk(t *testing.T, redisURL string) *desk {
	d := startDesk(t, frontend.Config{Redis: redisURL, Secrets: []string{testenv.Secret}, Policies: []frontend.Policy{{Confirm: true, Message: "Think first."}}})
	d.Capabilities = `{"elicitation":{}}`
	return d
}

func answering(tool, arguments string, asked fronttest.Message, answer string) string {
	return fmt.Sprintf(`"name":%q,"arguments":%s,"requestState":%q,"inputResponses":{"confirm":%s}`, tool, arguments, asked.Result.RequestState, answer)
}

func (d *desk) answer(tool, arguments string, asked fronttest.Message, answer string) fronttest.Message {
	d.T.Helper()
	return d.Send("tools/call", answering(tool, arguments, asked, answer)).Answer()
}

func TestConfirmationIsBoundToItsCallerToolAndArguments(t *testing.T) {
	t.Parallel()
	d := startAskingDesk(t, "")
	asked := d.Call("free", `{"a":"\u0072m \u202e","b":2}`).Has("Think first.", "Run the tool free of desk", `\"a\": \"rm \\u202e\"`)
	const same = `{"b":2,"a":"\u0072m \u202e"}`
	d.answer("free", `{"a":"other","b":2}`, asked, yes).Failed(-32602, "requestState")
	d.answer("twice", same, asked, yes).Failed(-32602, "requestState")
	d.WithToken("red").Send("tools/call", answering("free", same, asked, yes)).Answer().Failed(-32602, "requestState")
	d.answer("free", same, fronttest.Message{}, yes).Has(`"input_required"`)
	d.answer("free", same, asked, "null").Has(`"input_required"`)
	for _, no := range []string{`{"action":"cancel"}`, `{"action":"accept"}`, `{"action":"accept","content":{"confirm":"true"}}`} {
		refused := d.Call("free", "{}")
		d.answer("free", "{}", refused, no).ToolError("the user declined")
		d.answer("free", "{}", refused, yes).ToolError("used already")
	}
	d.wantRuns(0)
	d.answer("free", same, asked, yes).Succeeded()
	d.answer("free", same, asked, yes).ToolError("used already")
	d.wantRuns(1)
}

func TestConfirmationCoversWhatTheBackendWillGet(t *testing.T) {
	t.Parallel()
	d := startAskingDesk(t, "")
	d.setPolicies(frontend.Policy{Confirm: true, Set: map[string]string{"namespace": "'test'"}})
	asked, other := d.Call("pods", `{"limit":"3"}`).Has(`\"limit\": 3`, `\"namespace\": \"test\"`), d.Call("free", "{}")
	d.setPolicies(frontend.Policy{Confirm: true, Set: map[string]string{"namespace": "'production'"}})
	d.answer("pods", `{"limit":"3"}`, asked, yes).ToolError("has changed its arguments")

	d.Call("free", `{"text":"`+strings.Repeat("x", 100_000)+`","last":1}`).Has("not shown in full", "99500 more bytes", `\"last\": 1`)
	d.Call("free", `{"a":[`+strings.Repeat("1,", 20_000)+`1]}`).ToolError("too many to show")

	d.setPolicies()
	d.answer("free", "{}", other, `{"action":"decline"}`).ToolError("the policies have changed")
	d.wantRuns(0)
}

func TestNobodyIsAskedForACallThatAGuardOrARuleRefuses(t *testing.T) {
	t.Parallel()
	d := startAskingDesk(t, "")
	refuse := func(context.Context, frontend.Inspection) (frontend.Verdict, error) { return frontend.Verdict{}, nil }
	d.setPolicies(frontend.Policy{Confirm: true}, frontend.Policy{Selector: tools("look"), Require: "false"}, frontend.Policy{Guard: &frontend.Guard{Func: refuse}})
	d.Call("look", "{}").ToolError("policies[1]")
	d.Call("free", "{}").ToolError("policies[2]")
}

// replay sends one round to every replica several times at once, and returns the one answer that must succeed.
func replay(t *testing.T, fleet []*desk, members string) fronttest.Message {
	t.Helper()
	var winner fronttest.Message
	var wins atomic.Int32
	var sending sync.WaitGroup
	for i := range 4 * len(fleet) {
		sending.Go(func() {
			if answer, err := fleet[i%len(fleet)].Request("tools/call", members); err == nil && wins.Add(1) == 1 {
				winner = answer
			} else if err != nil && !strings.Contains(err.Error(), "used already") {
				t.Error(err)
			}
		})
	}
	if sending.Wait(); wins.Load() != 1 {
		t.Fatalf("%d replays were let through", wins.Load())
	}
	return winner
}

func TestConfirmationReplayedOnThreeReplicasAtOnceRunsOnce(t *testing.T) {
	t.Parallel()
	// The replicas have only the rights that the docs give them.
	acl := regexp.MustCompile(`(?m)^user mcpfront .*`).FindString(testenv.ReadFile(t, testenv.Path(t, "docs/fleet.md")))
	url := "redis://mcpfront:PASSWORD@" + testenv.StartRedis(t, acl).Address
	fleet := []*desk{startAskingDesk(t, url), startAskingDesk(t, url), startAskingDesk(t, url)}
	replay(t, fleet, answering("free", "{}", fleet[0].Call("free", "{}"), yes)).Succeeded()

	// The backend's own question has the same key as the policy's, and is not answered by its yes.
	own := replay(t, fleet, answering("twice", "{}", fleet[1].Call("twice", "{}"), yes)).Has("Really?")
	replay(t, fleet, answering("twice", "{}", own, yes)).Succeeded()
	if runs := fleet[0].runs.Load() + fleet[1].runs.Load() + fleet[2].runs.Load(); runs != 2 {
		t.Errorf("two confirmed calls ran %d times", runs)
	}
}

func TestConfirmationThatRedisCannotRecordRunsNothing(t *testing.T) {
	t.Parallel()
	redis := testenv.StartRedis(t, fmt.Sprintf("dir %q", t.TempDir()))
	d := startAskingDesk(t, redis.URL())
	used, open := d.Call("free", "{}"), d.Call("free", "{}")
	// Redis will come back with this snapshot, in which neither has been used.
	redis.Do("save")
	d.answer("free", "{}", used, yes).Succeeded()
	d.wantRuns(1)

	redis.Kill()
	d.answer("free", "{}", open, yes).ToolError("the call did not run", "Redis")
	d.Call("free", "{}").ToolError("the call did not run", "Redis")
	redis.Restart()
	fronttest.Await(t, func() string { return d.answer("free", "{}", used, yes).Text }, "no longer on record")
	if keys := redis.Do("keys", "*:confirm:*").String(); !strings.Contains(keys, "mcpfront:v1:confirm:") {
		t.Errorf("Redis has not loaded its snapshot: %s", keys)
	}
	d.wantRuns(0)
}

func TestOneCallersOpenConfirmationsAreBounded(t *testing.T) {
	t.Parallel()
	d := startAskingDesk(t, testenv.StartRedis(t).URL())
	red := d.WithToken("red")
	others, first, second := red.Call("free", "{}"), d.Call("free", "{}"), d.Call("free", "{}")
	for range 999 {
		d.Call("free", "{}")
	}
	d.answer("free", "{}", first, yes).ToolError("no longer on record")
	d.answer("free", "{}", second, yes).Succeeded()
	red.Send("tools/call", answering("free", "{}", others, yes)).Answer().Succeeded()
}
