//go:build compat

package compat

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
)

const (
	updated = `"method":"notifications/resources/updated"`
	yes     = `{"action":"accept","content":{"confirm":true}}`
)

func TestBackendServesThroughTheOtherFrontend(t *testing.T) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		// A float64 would round this number.
		to.Call(from.name, `{"number":9007199254740993}`).
			Succeeded(fmt.Sprintf(`"structuredContent":{"backend":%q,"caller":%q,"number":9007199254740993}`, from.name, to.caller))
		to.Call(from.name, `{"refuse":"out of stock"}`).ToolError("out of stock")
		to.Call(from.name, `{"number":"seven"}`).ToolError("number")
		for _, uri := range []string{from.name + "://fixed", from.note("a")} {
			to.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri)).Answer().Succeeded("the text of " + uri)
		}
		to.Send("resources/read", fmt.Sprintf(`"uri":%q`, from.note("missing"))).Answer().Failed(-32602)
		to.Send("prompts/get", from.order(`{"topic":"tea"}`)).Answer().Succeeded("Write about tea")
		to.Send("completion/complete", fmt.Sprintf(`"ref":{"type":"ref/resource","uri":%q},"argument":{"name":"id","value":"a"}`, from.note("{id}"))).
			Answer().Succeeded("a-completed")

		to.Meta = `"progressToken":"p"`
		call := to.Send("tools/call", from.order(`{"hold":true,"number":1}`))
		call.Next().Has("notifications/progress", "holding")
		call.Close()
		from.backend.WaitLog("stopped holding 1 context canceled")
	})
}

func TestCursorCrosses(t *testing.T) {
	bothWays(t, "page_size: 1", func(t *testing.T, from, to side) {
		for _, list := range []string{"tools/list", "prompts/list", "resources/list", "resources/templates/list"} {
			cursor := from.Send(list, "").Answer().Succeeded(`:"released`, "nextCursor").Result.NextCursor
			to.Send(list, fmt.Sprintf(`"cursor":%q`, cursor)).Answer().Succeeded(`:"today`).Lacks(`:"released`, "nextCursor")
		}
	})
}

func TestRequestStateCrosses(t *testing.T) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		for _, owner := range []side{from, to} {
			call := owner.order(`{"confirm":true}`)
			question := from.Send("tools/call", call).Answer().Succeeded("input_required", "Go on?").Result
			if len(question.InputRequests) != 1 {
				t.Fatalf("the call asks %v, want one question", question.InputRequests)
			}
			for key := range question.InputRequests {
				answered := fmt.Sprintf(`%s,"requestState":%q,"inputResponses":{%q:%s}`, call, question.RequestState, key, yes)
				to.Send("tools/call", answered).Answer().Succeeded(`"backend":"` + owner.name)
			}
		}
	})
}

func TestChangesCross(t *testing.T) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		// The backend of to reports to the frontend of from, so each change goes through Redis.
		listener, _ := to.Listen(fmt.Sprintf(`"resourceSubscriptions":[%q]`, to.note("a")))
		to.touch("a")
		listener.Next().Has(updated, to.note("a"))

		listener, _ = to.Listen(`"toolsListChanged":true`)
		from.Call(to.name, `{"offer":"added"}`).Succeeded()
		// The first notifications may still be of the backends' arrival.
		for listed := false; !listed; listed = slices.Contains(to.Tools(), "added") {
			listener.Next().Has("notifications/tools/list_changed")
		}

		to.backend.Stop()
		to.WaitTools(from.name)
	})
}

func TestListenersCancellationCrosses(t *testing.T) {
	bothWays(t, "", func(t *testing.T, from, to side) {
		listener, _ := to.Listen(fmt.Sprintf(`"resourceSubscriptions":[%q]`, to.note("a")))
		from.Send("notifications/cancelled", `"requestId":1`).Is(http.StatusAccepted)
		listener.Answer()
		listener.Next().IsEnd()
	})
}

func TestRateLimitCountsAsOne(t *testing.T) {
	for _, per := range []string{"caller", "tool", "caller_and_tool"} {
		t.Run(per, func(t *testing.T) {
			bothWays(t, "rate_limits: [{calls: 3, every: 1h, per: "+per+"}]", func(t *testing.T, from, to side) {
				call := func(s side) *fronttest.Response { return s.Send("tools/call", from.order("{}")) }
				for _, s := range []side{from, to, from} {
					call(s).Is(http.StatusOK).Answer().Succeeded()
				}
				call(to).Is(http.StatusTooManyRequests)
				call(from).Is(http.StatusTooManyRequests)
			})
		})
	}
}
