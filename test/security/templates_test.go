package security

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// namedReader answers with its name and the variables that it got.
func namedReader(name string) backends.Reader {
	return func(_ context.Context, read backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: fmt.Sprint(name, " ", read.Variables)}}, nil
	}
}

func addTemplate(b *backends.Backend, template string, scopes ...string) {
	b.AddTemplate(backends.Template{URITemplate: template, Scopes: scopes}, namedReader(template))
}

func readURI(c fronttest.Client, token, uri string) *fronttest.Response {
	c.T.Helper()
	return c.WithToken(token).Send("resources/read", fmt.Sprintf(`"uri":%q`, uri))
}

// guestAndAdmin has two callers, and a rule that keeps some resources to the second.
func guestAndAdmin(ruled ...string) frontend.Config {
	auth := frontend.Auth{Tokens: []frontend.Token{
		{Name: "guest", Token: "guest"}, {Name: "admin", Token: "admin", Scopes: []string{"admin"}},
	}}
	if len(ruled) > 0 {
		auth.Rules = []frontend.Rule{{Selector: frontend.Selector{Resources: ruled}, Scopes: []string{"admin"}}}
	}
	return frontend.Config{Auth: auth}
}

func TestTemplatesMatchLenientlyWithScopesIntact(t *testing.T) {
	b := backends.New("directory")
	for _, template := range []string{"users://by/{who}", "ids://{user-id}", "find://all{?a,b}", "wide://{+p}", "wide://hr/{x}"} {
		addTemplate(b, template)
	}
	for _, template := range []string{
		"pay://{who}", "pay://ids/{user-id}", "users://by/boss-{who}", "old://in/{x}", "old://{x-y}",
	} {
		addTemplate(b, template, "admin")
	}
	b.AddResource(backends.Resource{URI: "users://by/ceo%40hq", Scopes: []string{"admin"}}, namedReader("ceo"))
	b.AddResource(backends.Resource{URI: "users://by/cfo@hq", Scopes: []string{"admin"}}, namedReader("cfo"))
	b.AddPrefix(backends.Prefix{URI: "old://"}, namedReader("prefix"))
	b.AddPrefix(backends.Prefix{URI: "users://by/~", Scopes: []string{"admin"}}, namedReader("homes"))
	config := guestAndAdmin("users://by/root%40hq", "users://by/eve", "find://all?a=secret*", "wide://hr/{x}")
	client := fronttest.Start(t, config, b).Client

	for uri, want := range map[string]string{
		"users://by/a@example.test": "users://by/{who} map[who:a@example.test]",
		"ids://7":                   "ids://{user-id} map[user-id:7]",
		"find://all?b=1&a=2":        "map[a:2 b:1]",
		"find://all?b=1":            "map[b:1]",
		// A frontend that matches only strictly checks the prefix's scopes for these.
		"old://in/a@b": "prefix map[]",
		"old://7":      "prefix map[]",
	} {
		readURI(client, "guest", uri).Answer().Succeeded(want)
	}
	for _, uri := range []string{
		"pay://a@b", "pay://ids/7", "users://by/boss-a@b", "users://by/~a@b", "users://by/%62oss-a@b",
		"users://by/ceo@hq", "users://by/%63fo@hq", "users://by/root@hq", "users://by/%72oot%40hq", "users://by/eve?x",
		"find://all?b=1&a=secret", "find://all?c=&%61=%73ecret", "wide://hr/a@b",
	} {
		t.Run(uri, func(t *testing.T) {
			client := client
			client.T = t
			readURI(client, "guest", uri).Is(http.StatusForbidden)
			readURI(client, "admin", uri).Answer().Succeeded()
		})
	}
	for _, uri := range []string{"find://all?a=open&a=secret", "users://by/a@b/c", "users://by/..?@"} {
		readURI(client, "admin", uri).Answer().Failed(-32602)
	}
}

func TestLenientMatchStaysInsideItsView(t *testing.T) {
	b := backends.New("boards")
	addTemplate(b, "boards://{name}{?team}")
	config := guestAndAdmin()
	config.Views = map[string]frontend.View{"red": {Selector: frontend.Selector{Resources: []string{"boards://*?team=red"}}}}
	client := fronttest.Start(t, config, b).WithPath("/mcp/red")
	readURI(client, "guest", "boards://a@b?team=red").Answer().Succeeded("team:red")
	readURI(client, "guest", "boards://a?team=blue&other=?team=red").Answer().Failed(-32602)
}

func TestTemplateThatTheBackendChoosesKeepsItsScopes(t *testing.T) {
	first, second := backends.New("first"), backends.New("second")
	addTemplate(first, "lost://s{?a}")
	addTemplate(first, "tie://{name}")
	replica := fronttest.Start(t, guestAndAdmin(), first)

	// The catalog prefers the older of two templates, and the backend the first by name.
	addTemplate(first, "tie://{+path}", "admin")
	// The catalog refuses the first of these, as the other backend has its shape.
	addTemplate(second, "lost://s{?b}", "admin")
	addTemplate(second, "lost://{+any}")
	replica.Join(second)
	testenv.Eventually(t, func() error {
		for _, uri := range []string{"tie://a", "lost://s?b=1"} {
			if status := readURI(replica.Client, "guest", uri).Status; status != http.StatusForbidden {
				return fmt.Errorf("a guest gets %d for %s", status, uri)
			}
		}
		return nil
	})
}

func TestTrailingSlashOrQueryThatAnEntryDeclaresNeedsNoOtherEntrysScopes(t *testing.T) {
	b := backends.New("files")
	b.AddPrefix(backends.Prefix{URI: "file:///", Scopes: []string{"admin"}}, namedReader("all"))
	b.AddPrefix(backends.Prefix{URI: "file:///public/"}, namedReader("public"))
	for _, template := range []string{"notes://{user}", "notes://{user}/", "find://all{?a}"} {
		addTemplate(b, template)
	}
	b.AddResource(backends.Resource{URI: "find://all"}, namedReader("everything"))
	client := fronttest.Start(t, guestAndAdmin("notes://{user}", "find://all"), b).Client
	for _, uri := range []string{"file:///public/", "file:///public/a/", "notes://ann/", "find://all?a=1"} {
		readURI(client, "guest", uri).Answer().Succeeded()
	}
}
