package blog

import (
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends/backendstest"
)

func TestNewPostIsAnnouncedAndCanBeRead(t *testing.T) {
	const post = `{"id":3,"title":"Sale","body":"Records are half price."}`
	client := backendstest.New(t, New())
	for _, step := range []struct {
		tool, arguments, want string
		isError               bool
	}{
		{"get_post", `{"id":3}`, "there is no post 3", true},
		{"create_post", `{"title":" "}`, "a post needs a title", true},
		{"create_post", `{"title":"Sale","body":"Records are half price."}`, post, false},
		{"get_post", `{"id":3}`, post, false},
		{"list_posts", `{}`, post, false},
	} {
		if reply := client.Call(step.tool, step.arguments); reply.IsError != step.isError || !strings.Contains(reply.Text, step.want) {
			t.Errorf("%s %s gave %+v, want %s", step.tool, step.arguments, reply, step.want)
		}
	}
	if changed, _ := client.Changes(); !slices.Equal(changed, []string{"blog://latest"}) {
		t.Errorf("listeners heard of %q", changed)
	}
	if latest := client.Read("blog://latest"); latest.Text != post {
		t.Errorf("the latest post is %+v", latest)
	}
}
