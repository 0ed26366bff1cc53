package frontend_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

const (
	userToken  = "user-token-0123456789abcdef0123456789"
	adminToken = "admin-token-0123456789abcdef0123456789"
)

var userAndAdmin = []frontend.Token{{Name: "user", Token: userToken}, {Name: "admin", Token: adminToken, Scopes: []string{"admin"}}}

func joinSaying(t *testing.T, r *fronttest.Replica, backend string, tools ...*pb.Tool) {
	t.Helper()
	joinBare(t, r, backend, answering(&pb.ToolResult{StructuredContent: []byte(`{"from":"` + backend + `"}`)}), tools...)
}

func TestWhatSelectedAFormerNameStillApplies(t *testing.T) {
	t.Parallel()
	former, audit := frontend.Selector{Tools: []string{"s_old"}}, fronttest.NewLog(t)
	r := fronttest.Start(t, frontend.Config{
		Audit:      audit.Logger(),
		Backends:   map[string]frontend.BackendSettings{"shop": {Prefix: "s_"}},
		Auth:       frontend.Auth{Tokens: userAndAdmin, Rules: []frontend.Rule{{Selector: former, Scopes: []string{"admin"}}}},
		Views:      map[string]frontend.View{"old": {Selector: former}, "other": toolsView("s_other")},
		RateLimits: []frontend.RateLimit{{Selector: former, Per: "tool", Calls: 2, Every: time.Hour}},
	})
	joinSaying(t, r, "shop", &pb.Tool{Name: "new", Aliases: []string{"old"}}, &pb.Tool{Name: "other"})
	user, admin := r.WithToken(userToken), r.WithToken(adminToken)
	admin.WaitTools("s_new", "s_other")
	admin.WithPath("/mcp/old").WaitTools("s_new")
	user.WaitTools("s_other")

	admin.WithPath("/mcp/old").Call("s_old", "{}").Succeeded("shop")
	fronttest.Await(t, audit.String, "s_new")
	admin.Call("s_new", "{}").Succeeded("shop")
	admin.Call("old", "{}").Failed(-32602)
	for _, name := range []string{"s_old", "s_new"} {
		user.Send("tools/call", `"name":"`+name+`"`).Is(http.StatusForbidden)
		admin.Send("tools/call", `"name":"`+name+`"`).Is(http.StatusTooManyRequests)
		admin.WithPath("/mcp/other").Call(name, "{}").Failed(-32602)
	}
	fronttest.Lacks(t, statusOf(r), "no tool matches")
}

func TestPolicyHoldsUnderEitherNameOfARenamedTool(t *testing.T) {
	t.Parallel()
	for _, selected := range []string{"s_old", "s_new"} {
		r := fronttest.Start(t, frontend.Config{
			Backends: map[string]frontend.BackendSettings{"shop": {Prefix: "s_"}},
			Policies: []frontend.Policy{{Selector: frontend.Selector{Tools: []string{selected}}, Require: "arguments.amount < 10"}},
		})
		joinSaying(t, r, "shop", &pb.Tool{Name: "new", Aliases: []string{"old"}})
		r.WaitTools("s_new")
		for _, called := range []string{"s_old", "s_new"} {
			r.Call(called, `{"amount":9}`).Succeeded("shop")
			r.Call(called, `{"amount":10}`).ToolError("does not allow")
		}
	}
}

func TestAliasYieldsToAPublishedName(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{Views: map[string]frontend.View{"old": toolsView("old")}})
	joinSaying(t, r, "early", &pb.Tool{Name: "new", Aliases: []string{"old"}})
	joinSaying(t, r, "app", &pb.Tool{Name: "show", AppName: "old", Meta: []byte(`{"ui":{"resourceUri":"ui://app"}}`)})
	r.WaitTools("new", "show")
	r.Call("old", "{}").Succeeded("early")

	joinSaying(t, r, "late", &pb.Tool{Name: "old"})
	r.WaitTools("new", "old", "show")
	r.Call("old", "{}").Succeeded("late")
	r.WithPath("/mcp/old").WaitTools("old")
	fronttest.Contains(t, statusOf(r),
		`it does not answer to its former name "old", which is also a name of the tool "old" of backend "late"`,
		`apps cannot call it by the name "old", which is also a name of the tool "old" of backend "late"`)
}

func TestToolWithInvalidAliasesIsLeftOut(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	joinSaying(t, r, "shop",
		&pb.Tool{Name: "spaced", Aliases: []string{"a b"}}, &pb.Tool{Name: "many", Aliases: strings.Split("abcdefghi", "")},
		&pb.Tool{Name: "repeats", Aliases: append(slices.Repeat([]string{"old"}, 2), "repeats")})
	r.WaitTools("repeats")
	r.Call("old", "{}").Succeeded("shop")
	fronttest.Contains(t, statusOf(r), `the alias "a b"`, "over 8 aliases")
}
