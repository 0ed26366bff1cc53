package blog

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// entry is one post.
type entry struct {
	ID    int64  `json:"id"`
	Title string `json:"title"`
	Body  string `json:"body"`
}

// store holds the posts, the oldest first. Ids count from 1.
type store struct {
	added func(context.Context)

	mu    sync.Mutex
	posts []entry
}

func newStore(added func(context.Context)) *store {
	return &store{added: added, posts: []entry{
		{1, "The shop is open", "We sell comic books, board games and records."},
		{2, "Ask about your order", "Any MCP client can now look up stock and orders."},
	}}
}

func (s *store) add(ctx context.Context, title, body string) entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	post := entry{ID: int64(len(s.posts)) + 1, Title: title, Body: body}
	s.posts = append(s.posts, post)
	s.added(ctx)
	return post
}

func (s *store) list() []entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

func (s *store) get(id int64) (entry, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if id < 1 || id > int64(len(s.posts)) {
		return entry{}, false
	}
	return s.posts[id-1], true
}

func (s *store) latest() entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.posts[len(s.posts)-1]
}

func (s *store) search(query string) []entry {
	query = strings.ToLower(query)
	return slices.DeleteFunc(s.list(), func(post entry) bool {
		return !strings.Contains(strings.ToLower(post.Title+"\n"+post.Body), query)
	})
}
