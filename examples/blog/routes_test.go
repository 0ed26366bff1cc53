package blog

import (
	"testing"

	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestNewPostIsAnnouncedAndCanBeRead(t *testing.T) {
	front := fronttest.Start(t, frontend.Config{}, New())
	listener, _ := front.Listen(`"resourceSubscriptions":["blog://latest"]`)
	front.Call("get_post", `{"id":3}`).ToolError("there is no post 3")
	front.Call("create_post", `{"title":" "}`).ToolError("a post needs a title")

	const post = `{"id":3,"title":"Sale","body":"Records are half price."}`
	front.Call("create_post", `{"title":"Sale","body":"Records are half price."}`).Succeeded(post)
	listener.Next().Has("notifications/resources/updated", "blog://latest")
	front.Call("get_post", `{"id":3}`).Succeeded(post)
	front.Call("list_posts", `{}`).Succeeded(`{"posts":[{"id":1,`, post)
}
