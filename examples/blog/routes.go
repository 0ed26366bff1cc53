package blog

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"

	"github.com/mcpfront/mcpfront/backends"
)

const maxPostBytes = 64 << 10

type draft struct {
	Title string `json:"title" minLength:"1" maxLength:"200"`
	Body  string `json:"body,omitempty" maxLength:"10000"`
}

type postID struct {
	ID int64 `json:"id" description:"The post's id, from list_posts or search_posts"`
}

// addRoutes makes tools of the API's routes. The API knows nothing of them.
func addRoutes(blog *backends.Backend, api http.Handler) {
	backends.AddRoute[draft](blog, backends.Tool{
		Name:        "create_post",
		Description: "Publishes a post, and returns it with its id.",
		Destructive: new(false),
	}, backends.Route{Handler: api, Method: http.MethodPost, Pattern: "/api/posts"})
	backends.AddRoute[struct{}](blog, backends.Tool{
		Name:        "list_posts",
		Description: "Lists all of the blog's posts, the oldest first.",
	}, backends.Route{Handler: api, Method: http.MethodGet, Pattern: "/api/posts"})
	backends.AddRoute[postID](blog, backends.Tool{
		Name:        "get_post",
		Description: "Returns one post.",
	}, backends.Route{Handler: api, Method: http.MethodGet, Pattern: "/api/posts/{id}"})
}

// newAPI returns the blog's HTTP API, as a browser would use it.
func newAPI(posts *store) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /api/posts", func(w http.ResponseWriter, r *http.Request) {
		var post draft
		if err := json.NewDecoder(r.Body).Decode(&post); err != nil {
			refuse(w, http.StatusBadRequest, "the post cannot be read: "+err.Error())
			return
		}
		if strings.TrimSpace(post.Title) == "" {
			refuse(w, http.StatusUnprocessableEntity, "a post needs a title")
			return
		}
		reply(w, http.StatusCreated, posts.add(r.Context(), post.Title, post.Body))
	})
	mux.HandleFunc("GET /api/posts", func(w http.ResponseWriter, _ *http.Request) {
		reply(w, http.StatusOK, matches{posts.list()})
	})
	mux.HandleFunc("GET /api/posts/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, err := strconv.ParseInt(r.PathValue("id"), 10, 64)
		post, found := posts.get(id)
		if err != nil || !found {
			refuse(w, http.StatusNotFound, "there is no post "+r.PathValue("id"))
			return
		}
		reply(w, http.StatusOK, post)
	})
	return http.MaxBytesHandler(mux, maxPostBytes)
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has left.
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, map[string]string{"error": message})
}
