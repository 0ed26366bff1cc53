package blog

import (
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/httptool/tooltest"
	"github.com/mcpfront/mcpfront/internal/testenv"
)

func TestNewPostIsAnnouncedAndCanBeRead(t *testing.T) {
	client := tooltest.Serve(t, frontend.Config{Embedded: []frontend.Backend{New()}}, nil)
	if err := client.Subscribe(t.Context(), &mcp.SubscribeParams{URI: latestURI}); err != nil {
		t.Fatal(err)
	}
	client.Fails(t, "get_post", `{"id":3}`, `{"error":"there is no post 3"}`)
	client.Fails(t, "create_post", `{"title":" "}`, "a post needs a title")

	const post = `{"id":3,"title":"Sale","body":"Records are half price."}`
	client.Succeeds(t, "create_post", `{"title":"Sale","body":"Records are half price."}`, post)
	client.Succeeds(t, "get_post", `{"id":3}`, post)
	client.Succeeds(t, "list_posts", `{}`, `{"posts":[{"id":1,`, post)
	select {
	case uri := <-client.Updated:
		if uri != latestURI {
			t.Errorf("heard of %s", uri)
		}
	case <-time.After(testenv.Patience):
		t.Error("the post was not announced")
	}
}
