package security

import (
	"context"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func addAppTool(b *backends.Backend, name, uri string, scopes ...string) {
	backends.AddTool(b, backends.Tool{Name: name, Scopes: scopes, Meta: fmt.Appendf(nil, `{"ui":{"resourceUri":%q}}`, uri)},
		func(context.Context, text) (string, error) { return name, nil })
}

func readPage(context.Context, backends.Read) ([]backends.Contents, error) {
	return []backends.Contents{{Text: "the page"}}, nil
}

func askFor(c fronttest.Client, uri string) *fronttest.Response {
	return c.Send("resources/read", fmt.Sprintf(`"uri":%q`, uri))
}

func viewsOf(tools ...string) map[string]frontend.View {
	views := map[string]frontend.View{}
	for _, tool := range tools {
		views[tool] = frontend.View{Selector: frontend.Selector{Tools: []string{tool}}}
	}
	return views
}

// joinAndWait returns once a backend's offers are in the catalog.
func (s *site) joinAndWait(t *testing.T, b *backends.Backend) {
	marker := "marker://" + b.Name()
	b.AddResource(backends.Resource{URI: marker}, readPage)
	s.Join(b)
	waitReadable(t, s.as("bob", ""), marker)
}

func TestAppNeedsTheScopesOfOneOfItsTools(t *testing.T) {
	rule := frontend.Rule{Selector: frontend.Selector{Tools: []string{"sell"}}, Scopes: []string{"seller"}}
	s := startSite(t, frontend.Config{Auth: frontend.Auth{Rules: []frontend.Rule{rule}}, Views: viewsOf("buy")})
	shop := backends.New("shop")
	addAppTool(shop, "buy", "ui://shop/till", "buyer")
	addAppTool(shop, "sell", "ui://shop/till")
	addAppTool(shop, "count", "ui://shop/stock", "seller")
	shop.AddResource(backends.Resource{URI: "ui://shop/till"}, readPage)
	shop.AddTemplate(backends.Template{URITemplate: "ui://shop/{page}"}, readPage)
	s.joinAndWait(t, shop)
	guest, buyer, seller := s.as("bob", ""), s.as("alice", "buyer"), s.as("carol", "seller")

	for _, allowed := range []fronttest.Client{buyer, seller} {
		askFor(allowed, "ui://shop/till").Answer().Succeeded("the page")
		allowed.Send("resources/list", "").Answer().Succeeded("ui://shop/till")
	}
	guest.Send("resources/list", "").Answer().Succeeded().Lacks("ui://shop/till")
	for _, uri := range []string{"ui://shop/till", "ui://shop/%74ill", "ui://shop/stock", "ui://shop/%73tock"} {
		askFor(guest, uri).Is(http.StatusForbidden)
		askFor(seller, uri).Answer().Succeeded("the page")
		_, acknowledged := guest.Listen(fmt.Sprintf(`"resourceSubscriptions":[%q]`, uri))
		acknowledged.Lacks(uri)
	}
	askFor(guest, "ui://shop/door").Answer().Succeeded("the page")
	// The seller's tool is not in this view.
	askFor(seller.WithPath("/mcp/buy"), "ui://shop/till").Is(http.StatusForbidden)
	askFor(buyer.WithPath("/mcp/buy"), "ui://shop/till").Answer().Succeeded("the page")
}

func TestToolGetsRoundNoScopeOfItsApp(t *testing.T) {
	rule := frontend.Rule{Selector: frontend.Selector{Resources: []string{"ui://shop/ruled", "ui://unlisted"}}, Scopes: []string{"admin"}}
	s := startSite(t, frontend.Config{Auth: frontend.Auth{Rules: []frontend.Rule{rule}}, Views: viewsOf("show0", "show1", "show2", "show3", "show4")})
	shop := backends.New("shop")
	shop.AddResource(backends.Resource{URI: "ui://shop/ruled"}, readPage)
	shop.AddResource(backends.Resource{URI: "ui://shop/declared", Scopes: []string{"admin"}}, readPage)
	uris := []string{"ui://shop/ruled", "ui://shop/declared", "ui://unlisted", "ui://shop/%72uled", "ui://shop/%64eclared"}
	for i, uri := range uris {
		addAppTool(shop, fmt.Sprint("show", i), uri)
	}
	addAppTool(shop, "climb", "ui://shop/x/../ruled")
	s.joinAndWait(t, shop)

	guest := s.as("bob", "")
	for i, uri := range uris {
		askFor(guest, uri).Is(http.StatusForbidden)
		askFor(guest.WithPath(fmt.Sprint("/mcp/show", i)), uri).Is(http.StatusForbidden)
	}
	askFor(s.as("alice", "admin").WithPath("/mcp/show0"), uris[0]).Answer().Succeeded("the page")
	askFor(guest, "ui://shop/x/../ruled").Answer().Failed(-32602, "unknown resource")
}

func TestToolOpensNoResourceOfAnotherBackendOrScheme(t *testing.T) {
	s := startSite(t, frontend.Config{Views: map[string]frontend.View{"all": {Selector: frontend.Selector{Tools: []string{"*"}}}}})
	uris := []string{"ui://shop/till", "ui://shop/pages/1", "ui://stock/1", "own://notes"}
	rival := backends.New("rival")
	rival.AddResource(backends.Resource{URI: "own://notes"}, readPage)
	for i, uri := range uris {
		addAppTool(rival, fmt.Sprint("peek", i), uri, "rival")
	}
	// The rival is the older, and still takes nothing from the shop.
	s.joinAndWait(t, rival)
	shop := backends.New("shop")
	shop.AddResource(backends.Resource{URI: "ui://shop/till"}, readPage)
	shop.AddTemplate(backends.Template{URITemplate: "ui://shop/pages/{n}"}, readPage)
	shop.AddPrefix(backends.Prefix{URI: "ui://stock/"}, readPage)
	s.joinAndWait(t, shop)

	for _, uri := range uris {
		askFor(s.as("alice", "rival").WithPath("/mcp/all"), uri).Answer().Failed(-32602, "unknown resource")
		askFor(s.as("bob", ""), uri).Answer().Succeeded("the page")
	}
	status := fronttest.NewClient(t, "http://"+s.Admin+"/status.json").Do(http.MethodGet, "").Line()
	fronttest.Contains(t, status, `in the view \"all\", its app \"ui://shop/till\" cannot be read, as it belongs to backend \"shop\"`)
}

func TestAppsNameForAToolGetsRoundNoScopeViewOrRate(t *testing.T) {
	published := frontend.Selector{Tools: []string{"s_buy"}}
	s := startSite(t, frontend.Config{
		Backends:   map[string]frontend.BackendSettings{"shop": {Prefix: "s_"}},
		Auth:       frontend.Auth{Rules: []frontend.Rule{{Selector: published, Scopes: []string{"buyer"}}}},
		RateLimits: []frontend.RateLimit{{Selector: published, Calls: 1, Every: time.Hour}},
		Views:      viewsOf("s_browse"),
	})
	shop := backends.New("shop")
	addAppTool(shop, "buy", "ui://shop")
	addAppTool(shop, "browse", "ui://shop")
	s.joinAndWait(t, shop)

	buyer := s.as("alice", "buyer")
	s.as("bob", "").Send("tools/call", `"name":"buy"`).Is(http.StatusForbidden)
	buyer.WithPath("/mcp/s_browse").Call("buy", "{}").Failed(-32602)
	buyer.Call("buy", "{}").Succeeded()
	for _, name := range []string{"buy", "s_buy"} {
		buyer.Send("tools/call", `"name":"`+name+`"`).Is(http.StatusTooManyRequests)
	}
}
