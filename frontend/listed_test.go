package frontend_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

type lister = func(context.Context, backends.Page) ([]backends.Resource, string, error)

// numbered lists count rows under a prefix, each named for its caller.
func numbered(prefix string, count int) lister {
	return func(ctx context.Context, page backends.Page) (found []backends.Resource, next string, _ error) {
		from, _ := strconv.Atoi(strings.TrimPrefix(page.Cursor, "secret-"))
		end := min(from+page.Limit, count)
		for row := from; row < end; row++ {
			found = append(found, backends.Resource{URI: prefix + strconv.Itoa(row), Title: backends.CallerOf(ctx).Subject})
		}
		if end < count {
			next = "secret-" + strconv.Itoa(end)
		}
		return found, next, nil
	}
}

func listingBackend(name string, list lister, scopes ...string) *backends.Backend {
	b := backends.New(name)
	b.AddPrefix(backends.Prefix{URI: name + "://", List: list, Scopes: scopes}, emptyResource)
	return b
}

func emptyResource(context.Context, backends.Read) ([]backends.Contents, error) {
	return []backends.Contents{{}}, nil
}

// listPages returns the URIs of each page, which it gets from the clients in turn.
func listPages(t *testing.T, clients ...fronttest.Client) (pages []string) {
	t.Helper()
	for members := ""; ; {
		answer := clients[len(pages)%len(clients)].Send("resources/list", members).Answer().Has(`"resources":[`)
		var body struct {
			Result struct {
				Resources []struct {
					URI string `json:"uri"`
				} `json:"resources"`
			} `json:"result"`
		}
		fronttest.Check(t, json.Unmarshal([]byte(answer.Text), &body))
		var uris []string
		for _, resource := range body.Result.Resources {
			uris = append(uris, resource.URI)
		}
		if pages = append(pages, strings.Join(uris, " ")); answer.Result.NextCursor == "" {
			return pages
		}
		members = fmt.Sprintf(`"cursor":%q`, answer.Result.NextCursor)
	}
}

func wantPages(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the pages are %q, want %q", got, want)
	}
}

func TestListedResourcesFollowTheCatalogsUnderOneCursor(t *testing.T) {
	const ann, bob = "a-token-that-is-long-enough-for-ann", "a-token-that-is-long-enough-for-bob"
	config := frontend.Config{
		PageSize: 2, Secrets: []string{strings.Repeat("s", 32)},
		Auth: frontend.Auth{Tokens: []frontend.Token{{Name: "ann", Token: ann, Scopes: []string{"b"}}, {Name: "bob", Token: bob}}},
	}
	a := listingBackend("a", numbered("a://", 4))
	for _, uri := range []string{"z://1", "z://2", "a://2"} {
		a.AddResource(backends.Resource{URI: uri}, emptyResource)
	}
	all := []*backends.Backend{a, listingBackend("b", numbered("b://", 1), "b"), listingBackend("c", numbered("c://", 1))}
	first, second := fronttest.Start(t, config, all...), fronttest.Start(t, config, all...)
	wantPages(t, listPages(t, first.WithToken(ann), second.WithToken(ann)), "a://2 z://1", "z://2 a://0", "a://1", "a://3 b://0", "c://0")
	wantPages(t, listPages(t, first.WithToken(bob)), "a://2 z://1", "z://2 a://0", "a://1", "a://3 c://0")

	cursor := first.WithToken(ann).Send("resources/list", "").Answer().Result.NextCursor
	page := first.WithToken(ann).Send("resources/list", fmt.Sprintf(`"cursor":%q`, cursor)).Answer().Has(`"title":"ann"`, `"private"`).Lacks("secret-")
	inBackend := fmt.Sprintf(`"cursor":%q`, page.Result.NextCursor)
	first.WithToken(bob).Send("resources/list", inBackend).Answer().Failed(-32602, "cursor")
	first.WithToken(ann).Send("tools/list", inBackend).Answer().Failed(-32602, "cursor")
}

func TestOfficialClientReadsALongListInBothEras(t *testing.T) {
	front := fronttest.Start(t, frontend.Config{}, listingBackend("row", numbered("row://", 2500)))
	for _, version := range []string{"2026-07-28", "2025-06-18"} {
		count := 0
		for resource, err := range fronttest.ConnectOver(t, front.Streamable(), version, nil).Resources(t.Context(), &mcp.ListResourcesParams{}) {
			if fronttest.Check(t, err); resource.URI != "row://"+strconv.Itoa(count) {
				t.Fatalf("resource %d is %s", count, resource.URI)
			}
			count++
		}
		if count != 2500 {
			t.Errorf("a client of %s got %d resources", version, count)
		}
	}
}

func TestListShowsOnlyWhatItsCallerCouldRead(t *testing.T) {
	const token = "a-token-that-is-long-enough-for-it"
	var asked atomic.Int32
	a := listingBackend("a", func(context.Context, backends.Page) ([]backends.Resource, string, error) {
		asked.Add(1)
		return []backends.Resource{
			{URI: "a://open/1"}, {URI: "a://other"}, {URI: "a://ruled/1"}, {URI: "a://scoped/1"}, {URI: "a://own", Scopes: []string{"admin"}},
			{URI: "b://foreign"}, {URI: "a://\xff"}, {URI: "a://meta", Meta: []byte("[")}, {URI: "a://open/../ruled/1"},
		}, "", nil
	})
	a.AddTemplate(backends.Template{URITemplate: "a://scoped/{id}", Scopes: []string{"admin"}}, emptyResource)
	view := func(patterns ...string) frontend.View {
		return frontend.View{Selector: frontend.Selector{Resources: patterns}}
	}
	client := fronttest.Start(t, frontend.Config{
		Auth: frontend.Auth{
			Tokens: []frontend.Token{{Name: "ci", Token: token}},
			Rules:  []frontend.Rule{{Selector: frontend.Selector{Resources: []string{"a://ruled/*"}}, Scopes: []string{"admin"}}},
		},
		Views: map[string]frontend.View{"open": view("a://open/*"), "starred": view("*/open/*"), "none": view("b://*")},
	}, a).WithToken(token)

	wantPages(t, listPages(t, client.WithPath("/mcp/none")), "")
	client.Send("resources/templates/list", "").Answer()
	if asked.Load() != 0 {
		t.Error("the backend was asked for a list that cannot hold its resources")
	}
	wantPages(t, listPages(t, client), "a://open/1 a://other")
	wantPages(t, listPages(t, client.WithPath("/mcp/open")), "a://open/1")
	wantPages(t, listPages(t, client.WithPath("/mcp/starred")), "a://open/1")
}

func TestBackendThatCannotListIsPassedOverAndLogged(t *testing.T) {
	for name, list := range map[string]lister{
		"failing": func(context.Context, backends.Page) ([]backends.Resource, string, error) {
			return nil, "", errors.New("no database")
		},
		"hanging": func(ctx context.Context, _ backends.Page) ([]backends.Resource, string, error) {
			<-ctx.Done()
			return nil, "", ctx.Err()
		},
		"asking": func(ctx context.Context, _ backends.Page) ([]backends.Resource, string, error) {
			return nil, "", backends.Confirm(ctx, "List?")
		},
		"endless": func(context.Context, backends.Page) ([]backends.Resource, string, error) { return nil, "again", nil },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			config := frontend.Config{CacheTTL: time.Hour, Backends: map[string]frontend.BackendSettings{name: {Timeout: 200 * time.Millisecond}}}
			front := fronttest.Start(t, config, listingBackend(name, list), listingBackend("z", numbered("z://", 1)))
			answer := front.Send("resources/list", "").Answer()
			if cursor := answer.Result.NextCursor; cursor != "" {
				answer = front.Send("resources/list", fmt.Sprintf(`"cursor":%q`, cursor)).Answer()
			}
			answer.Has(`"uri":"z://0"`, `"mcpfront/passedOver":["`+name+`://"]`, `"ttlMs":0`).Lacks("nextCursor", "no database")
			front.Log.Wait("passed over in a list")
		})
	}
}

func TestListHasAnAllowanceOfItsOwn(t *testing.T) {
	limit := frontend.RateLimit{Selector: frontend.Selector{Backends: []string{"a"}}, Calls: 1, Every: time.Hour}
	a := listingBackend("a", numbered("a://", 1))
	a.AddResource(backends.Resource{URI: "a://declared"}, emptyResource)
	front := fronttest.Start(t, frontend.Config{RateLimits: []frontend.RateLimit{limit}}, a)
	front.Send("resources/list", "").Answer().Has("a://0")
	cursor := front.Send("resources/list", "").Answer().Has("a://declared").Lacks("a://0").Result.NextCursor
	front.Send("resources/list", fmt.Sprintf(`"cursor":%q`, cursor)).Is(429)
	front.Send("resources/read", `"uri":"a://0"`).Answer().Has("contents")
}

func TestListenerHearsOfAPrefixThatIsListed(t *testing.T) {
	front := fronttest.Start(t, frontend.Config{})
	listener, _ := front.Listen(`"resourcesListChanged":true`)
	front.Join(listingBackend("a", numbered("a://", 1)))
	listener.Next().Has("notifications/resources/list_changed")
	front.Send("resources/list", "").Answer().Has("a://0")
}
