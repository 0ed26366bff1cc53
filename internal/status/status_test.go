package status_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/net/html"

	"github.com/mcpfront/mcpfront/internal/status"
)

func request(report status.Report, method, target string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	status.Handler(func() status.Report { return report }).ServeHTTP(response, httptest.NewRequest(method, target, nil))
	return response
}

// open parses a page as a browser would.
func open(t *testing.T, report status.Report, query string) *html.Node {
	t.Helper()
	response := request(report, "GET", "/"+query)
	page, err := html.Parse(response.Body)
	if err != nil || response.Code != http.StatusOK {
		t.Fatalf("GET /%s: status %d, %v", query, response.Code, err)
	}
	return page
}

func text(node *html.Node) string {
	var all strings.Builder
	for child := range node.Descendants() {
		if child.Type == html.TextNode {
			all.WriteString(child.Data)
		}
	}
	return all.String()
}

func attribute(node *html.Node, key string) string {
	for _, attr := range node.Attr {
		if attr.Key == key {
			return attr.Val
		}
	}
	return ""
}

func find(page *html.Node, key, value string) []*html.Node {
	return slices.DeleteFunc(slices.Collect(page.Descendants()), func(node *html.Node) bool { return attribute(node, key) != value })
}

// fill gives every string of a report the same text, and every list one element.
func fill(value reflect.Value, with string) {
	switch field := value.Addr().Interface().(type) {
	case *time.Time:
		*field = time.Unix(1e9, 0).UTC()
		return
	case *jsontext.Value:
		*field, _ = jsontext.AppendQuote(nil, with)
		return
	}
	switch value.Kind() {
	case reflect.String:
		value.SetString(with)
	case reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fill(value.Elem(), with)
	case reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fill(value.Index(0), with)
	case reflect.Struct:
		for _, field := range value.Fields() {
			fill(field, with)
		}
	default:
	}
}

func filled(with string) (report status.Report) {
	fill(reflect.ValueOf(&report).Elem(), with)
	return report
}

func TestMarkupInAnyFieldStaysText(t *testing.T) {
	const markup = `"'></title></pre><script>alert(1)</script><img src=x onerror=alert(1)>&amp;`
	shape := func(with, param string) (elements []string) {
		page := open(t, filled(with), "?"+url.Values{param: {with}}.Encode())
		if !strings.Contains(text(page), with) {
			t.Errorf("the page does not show %q", with)
		}
		for node := range page.Descendants() {
			if node.Type == html.ElementNode {
				elements = append(elements, fmt.Sprint(node.Data, len(node.Attr)))
			}
		}
		return elements
	}
	for _, param := range []string{"none", "q", "backend", "view"} {
		if diff := cmp.Diff(shape("plain", param), shape(markup, param)); diff != "" {
			t.Errorf("with the parameter %s, markup changed the page's elements:\n%s", param, diff)
		}
	}
}

func TestPolicyAllowsOnlyThePagesOwnStyle(t *testing.T) {
	policy := request(status.Report{}, "GET", "/").Header().Get("Content-Security-Policy")
	var want string
	for node := range open(t, status.Report{}, "").Descendants() {
		if node.Data == "style" {
			sum := sha256.Sum256([]byte(text(node)))
			want = "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "';"
		}
	}
	if want == "" || !strings.HasPrefix(policy, want) {
		t.Errorf("the policy is %q, want it to start with %q", policy, want)
	}
}

func TestSearchSaysWhyAToolIsNotThere(t *testing.T) {
	report := status.Report{
		Backends: []status.Backend{{
			Name:      "stock",
			Instances: []status.Instance{{Health: "healthy"}},
			Offers:    []status.Offer{{Kind: "tool", Name: "reserve", Scopes: []string{"stock.write"}}, {Kind: "tool", Name: "count"}},
			Omitted:   []status.Omission{{Name: "watchStock", Reason: "it streams"}},
		}, {
			Name:      "orders",
			Instances: []status.Instance{{Health: "unreachable"}},
			Offers:    []status.Offer{{Kind: "tool", Name: "getOrder"}},
		}},
		Views:   []status.View{{Name: "counting", Tools: []string{"count"}}},
		Refused: []status.Refusal{{Backend: "billing", Reason: "unknown token", At: time.Now()}},
	}
	for _, test := range []struct{ query, want, unwanted string }{
		{"?q=+WATCHstock+", "it streams", "reserve"},
		{"?q=reserve", "stock.write", "it streams"},
		{"?q=getOrder", "backend down", "reserve"},
		{"?q=count", "In the views: counting", "backend down"},
		{"?q=invoice", "unknown token", "getOrder"},
		{"?q=invoice", "never offered", "it streams"},
		{"?backend=orders", "getOrder", "unknown token"},
		{"?view=counting", "In the views: counting", "reserve"},
	} {
		if got := text(open(t, report, test.query)); !strings.Contains(got, test.want) || strings.Contains(got, test.unwanted) {
			t.Errorf("%s: want %q without %q in:\n%s", test.query, test.want, test.unwanted, got)
		}
	}
}

func TestPagesReachEachOfThousandsOfTools(t *testing.T) {
	backend := status.Backend{Name: "big"}
	for i := range 5000 {
		backend.Offers = append(backend.Offers, status.Offer{Kind: "tool", Name: fmt.Sprintf("t%d&%d", i%2, i)})
	}
	report := status.Report{Backends: []status.Backend{backend}}
	seen := map[string]bool{}
	for query := "?q=t1%26"; query != ""; {
		page := open(t, report, query)
		offers := find(page, "class", "offer")
		if len(offers) != 100 {
			t.Fatalf("%s shows %d tools, want 100", query, len(offers))
		}
		for _, offer := range offers {
			seen[text(offer)] = true
		}
		query = ""
		for _, next := range find(page, "rel", "next") {
			query, _, _ = strings.Cut(attribute(next, "href"), "#")
		}
	}
	if len(seen) != 2500 {
		t.Errorf("the pages show %d tools, want 2500", len(seen))
	}
	for number, want := range map[string]string{"-1": "1–100 of", "x": "1–100 of", "99999999999999999999": "4901–5000 of"} {
		if !strings.Contains(text(open(t, report, "?page="+number)), " "+want) {
			t.Errorf("page %s does not show %q", number, want)
		}
	}
}

func TestJSONHoldsTheWholeReport(t *testing.T) {
	want := filled("é")
	var got status.Report
	if err := json.UnmarshalRead(request(want, "GET", "/status.json").Body, &got); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	body := request(status.Report{Name: "\xff<"}, "GET", "/status.json").Body.String()
	if !strings.Contains(body, `"backends":[]`) || strings.Contains(body, "<") {
		t.Errorf("want empty lists and escaped markup, despite invalid UTF-8: %s", body)
	}
}

func TestOnlyReadsAreServed(t *testing.T) {
	if code := request(status.Report{}, "POST", "/").Code; code != http.StatusMethodNotAllowed {
		t.Errorf("POST /: status %d", code)
	}
	if code := request(status.Report{}, "GET", "/other").Code; code != http.StatusNotFound {
		t.Errorf("GET /other: status %d", code)
	}
}
