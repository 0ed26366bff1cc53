package frontend_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func joinInstructing(t *testing.T, r *fronttest.Replica, backend, instructions string, tool *pb.Tool) {
	t.Helper()
	_, err := (&bare{manifest: &pb.Manifest{Instructions: instructions, Tools: []*pb.Tool{tool}}}).register(t, r, backend)
	fronttest.Check(t, err)
}

// instructionsFor returns what both discovery and initialize say.
func instructionsFor(c fronttest.Client) string {
	c.T.Helper()
	var discovered, initialized struct {
		Result struct {
			Instructions string `json:"instructions"`
		} `json:"result"`
	}
	hello, _ := greet(c, "{}")
	fronttest.Check(c.T, json.Unmarshal([]byte(hello.Succeeded().Text), &initialized))
	fronttest.Check(c.T, json.Unmarshal([]byte(c.Send("server/discover", "").Answer().Succeeded().Text), &discovered))
	if discovered != initialized {
		c.T.Errorf("discovery says %.200q, but initialize %.200q", discovered, initialized)
	}
	return discovered.Result.Instructions
}

func TestBackendsInstructionsReachThoseWhoSeeIt(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{
		Instructions: "Be brief.",
		Auth:         frontend.Auth{Tokens: userAndAdmin},
		Backends:     map[string]frontend.BackendSettings{"wiki": {Prefix: "w_"}},
		Views:        map[string]frontend.View{"keys": {Selector: frontend.Selector{Tools: []string{"unlock"}}, Instructions: "Keys only."}},
	})
	joinInstructing(t, r, "wiki", "An older text.", &pb.Tool{Name: "search"})
	joinInstructing(t, r, "wiki", "Search first.\n", &pb.Tool{Name: "read"})
	joinInstructing(t, r, "vault", "Ask twice.", &pb.Tool{Name: "unlock", Scopes: []string{"admin"}})
	joinInstructing(t, r, "widget", "No model sees this.", &pb.Tool{Name: "pan", Meta: []byte(`{"ui":{"visibility":["app"]}}`)})
	user, admin := r.WithToken(userToken), r.WithToken(adminToken)
	admin.WaitTools("unlock", "w_read", "w_search")

	const (
		vault = "\n\n## Backend \"vault\"\n\nAsk twice."
		wiki  = "\n\n## Backend \"wiki\", whose tools and prompts have the prefix \"w_\"\n\nSearch first."
	)
	for want, client := range map[string]fronttest.Client{
		"Be brief." + vault + wiki: admin,
		"Be brief." + wiki:         user,
		"Keys only." + vault:       admin.WithPath("/mcp/keys"),
		"Keys only.":               user.WithPath("/mcp/keys"),
	} {
		if got := instructionsFor(client); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestBackendsInstructionsAreBounded(t *testing.T) {
	t.Parallel()
	r := fronttest.Start(t, frontend.Config{})
	var tools []string
	for i := range 8 {
		tools = append(tools, fmt.Sprint("long", i))
		joinInstructing(t, r, tools[i], strings.Repeat("天", 5000), &pb.Tool{Name: tools[i]})
	}
	joinInstructing(t, r, "short", "It fits.", &pb.Tool{Name: "short"})
	r.WaitTools(append(tools, "short")...)

	got := instructionsFor(r.Client)
	if kept := strings.Count(got, "天"); kept != 7*(8192/3) || len(got) > 64<<10 || !strings.HasPrefix(got, `## Backend "long0"`) {
		t.Errorf("%d bytes, with %d of the long texts' characters: %.40q", len(got), kept, got)
	}
	fronttest.Contains(t, got, "It fits.")
	fronttest.Lacks(t, got, "long7", "\uFFFD")
	fronttest.Contains(t, statusOf(r), `the instructions of backend "long0" are cut to 8192 bytes`, "instructions are over 65536 bytes in all")
}
