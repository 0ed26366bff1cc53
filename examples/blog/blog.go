// Package blog is the demo's blog: a backend with a tool and a resource of its
// own, beside the routes of its HTTP API.
package blog

import (
	"context"

	"github.com/mcpfront/mcpfront/backends"
)

const latestURI = "blog://latest"

type search struct {
	Query string `json:"query" description:"Text to find in a title or a body, in any case"`
}

type matches struct {
	Posts []entry `json:"posts"`
}

// New returns the blog, with fresh data.
func New() *backends.Backend {
	blog := backends.New("blog")
	posts := newStore(func(ctx context.Context) { blog.NotifyResource(ctx, latestURI) })

	backends.AddTool(blog, backends.Tool{
		Name:        "search_posts",
		Description: "Finds the blog's posts that hold a text.",
		ReadOnly:    true,
	}, func(_ context.Context, in search) (matches, error) {
		return matches{posts.search(in.Query)}, nil
	})
	blog.AddResource(backends.Resource{
		URI:         latestURI,
		Name:        "latest",
		Description: "The newest post. Listen to it to hear of new ones.",
		MIMEType:    "application/json",
	}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return backends.JSON(posts.latest())
	})
	addRoutes(blog, newAPI(posts))
	return blog
}
