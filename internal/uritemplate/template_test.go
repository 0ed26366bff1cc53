package uritemplate_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	rfc6570 "github.com/yosida95/uritemplate/v3"

	"github.com/mcpfront/mcpfront/internal/uritemplate"
)

func parse(t testing.TB, text string) *uritemplate.Template {
	t.Helper()
	template, err := uritemplate.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return template
}

func TestLenientMatches(t *testing.T) {
	for _, c := range []struct{ template, uri, normal, values string }{
		{"u://by/{who}", "u://by/a@example.test", "u://by/a%40example.test", "map[who:a@example.test]"},
		{"u://by/{who}", "u://by/Zoë K: 100%", "u://by/Zo%C3%AB%20K%3A%20100%25", "map[who:Zoë K: 100%]"},
		{"u://by/{who}", "u://by/%61@%2f?", "u://by/a%40%2F%3F", "map[who:a@/?]"},
		{"u://{user-id}/{ a, b }", "u://7/x,y", "u://7/x,y", "map[a:x b:y user-id:7]"},
		{"u://my files/{+path}", "u://my files/a b/c", "u://my files/a%20b/c", "map[path:a b/c]"},
		{"u://s{?a,b}", "u://s?b=1&a=2", "u://s?a=2&b=1", "map[a:2 b:1]"},
		{"u://s{?a,b}", "u://s?b=x/y", "u://s?b=x%2Fy", "map[b:x/y]"},
		{"u://s{?a,b}", "u://s?other=3&%61", "u://s?a=", "map[a:]"},
		{"u://s{?a}{&b}", "u://s?b=1", "u://s?b=1", "map[b:1]"},
		{"u://s{?a*,b}", "u://s?a=1&b=2&a=3", "u://s?a=1&a=3&b=2", "map[a:1,3 b:2]"},
		{"u://s?k={k}{&a,b}", "u://s?k=@&b=1&a=2", "u://s?k=%40&a=2&b=1", "map[a:2 b:1 k:@]"},
		{"u://{+p}{?q}{#f}", "u://a b/c?q=1#é", "u://a%20b/c?q=1#%C3%A9", "map[p:a b/c?q=1#é]"},
		{"u://s{/p*}{;x,y}", "u://s/a@/b", "u://s/a%40/b", "map[p:a@,b]"},
		{"u://s{;x,y}", "u://s;y=1;x=2", "u://s;x=2;y=1", "map[x:2 y:1]"},
		{"u://s{/p}{;x}", "u://s/a@;x=1", "u://s/a%40;x=1", "map[p:a@ x:1]"},
		{"u://s{/p*}", "u://s/a@/b", "u://s/a%40/b", "map[p:a@,b]"},
	} {
		template := parse(t, c.template)
		normal, matches := template.Normalize(c.uri)
		if values := fmt.Sprint(template.Variables(c.uri)); !matches || normal != c.normal || values != c.values {
			t.Errorf("%s reads %s as %q (%t) with %s, want %q with %s",
				c.template, c.uri, normal, matches, values, c.normal, c.values)
		}
		if template.MatchesStrictly(c.uri) {
			t.Errorf("%s matches %s strictly", c.template, c.uri)
		}
	}
}

func TestURIsThatDoNotMatch(t *testing.T) {
	for text, uris := range map[string][]string{
		"u://by/{who}":    {"u://by/a/b", "u://to/a", "u://by/{who}", "u://by/ro\tot", "u://by/root ", `u://by/a\b`},
		"u://s{?a,b}":     {"u://s?a=1&a=2", "u://s?a=1&%61=2", "u://sx?a=1"},
		"u://s?k={k}":     {"u://s?k=1&k=2"},
		"u://s{/a}{.ext}": {"u://s/a@/b"},
	} {
		for _, uri := range uris {
			if values := parse(t, text).Variables(uri); values != nil {
				t.Errorf("%s reads %q as %v", text, uri, values)
			}
		}
	}
}

func TestTemplatesThatAreRefused(t *testing.T) {
	for _, text := range []string{
		"u://{", "u://{a", "u://{}", "u://{?}", "u://a}", "u://{a,}", "u://{a{b}}", "u://{=a}", "u://\n", "u://\xff",
		"u://" + strings.Repeat("{a:9999}", 30),
	} {
		if _, err := uritemplate.Parse(text); err == nil {
			t.Errorf("%q is accepted", text)
		}
	}
}

func TestExpandEscapesTheBytesOfACharacter(t *testing.T) {
	got := parse(t, "u://{user-id}/{short:2}").Expand(map[string]string{"user-id": "é@", "short": "ééé"})
	if want := "u://%C3%A9%40/%C3%A9%C3%A9"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

type dice struct{ *rand.Rand }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d dice) template() string {
	parts := []string{"u:"}
	for range 1 + d.IntN(3) {
		var variables []string
		for range 1 + d.IntN(2) {
			variables = append(variables, d.pick("a", "b", "ab")+d.pick("", "", "*", ":2"))
		}
		literal, operator := d.pick("", "", "/", "-", "é"), d.pick("", "+", "#", ".", "/", ";", "?", "&")
		parts = append(parts, literal+"{"+operator+strings.Join(variables, ",")+"}")
	}
	return strings.Join(parts, "") + d.pick("", "", ".x")
}

func (d dice) text(pieces int) (text string) {
	for range d.IntN(pieces + 1) {
		text += d.pick("a", "b", "x", "a=", "b=", ",", "/", ".", ";", "?", "&", "#", "-", "@", "%41", "%2C", "%")
	}
	return text
}

// Backends and frontends of other releases match with that library.
func TestStrictMatchesAreThoseOfTheRFC6570Library(t *testing.T) {
	d, matched := dice{rand.New(rand.NewPCG(1, 2))}, 0
	for range 1000 {
		text := d.template()
		ours, theirs := parse(t, text), rfc6570.MustNew(text)
		for range 20 {
			values, given := map[string]string{}, rfc6570.Values{}
			for range d.IntN(4) {
				name, value := d.pick("a", "b", "ab"), d.text(3)
				values[name], given[name] = value, rfc6570.String(value)
			}
			uri := ours.Expand(values)
			if want, _ := theirs.Expand(given); uri != want {
				t.Fatalf("%s expands %v to %s, want %s", text, values, uri, want)
			}
			at := 2 + d.IntN(len(uri)-1)
			uri = strings.ToValidUTF8(uri[:at]+d.text(2)+uri[at:], "")
			match, want := theirs.Match(uri), map[string]string{}
			for name, value := range match {
				want[name] = strings.Join(value.V, ",")
			}
			if ours.MatchesStrictly(uri) != (match != nil) || match != nil && !maps.Equal(ours.Variables(uri), want) {
				t.Fatalf("%s reads %s as %q, want %q (%t)", text, uri, ours.Variables(uri), want, match != nil)
			}
			if match != nil {
				matched++
			}
		}
	}
	if matched < 5000 {
		t.Errorf("only %d URIs matched", matched)
	}
}

func TestLimitBeyondThatOfPackageRegexp(t *testing.T) {
	template, longest := parse(t, "u:{a:1001}"), "u:"+strings.Repeat("x", 1001)
	if !template.MatchesStrictly(longest) || template.MatchesStrictly(longest+"x") {
		t.Error("the limit is not 1,001 characters")
	}
}

func TestLongListTakesAFewTimesItsSize(t *testing.T) {
	template, uri := parse(t, "u://s{/path*}"), "u://s"+strings.Repeat("/%41", 1<<17)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	path := template.Variables(uri)["path"]
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; len(path) != 1<<18-1 || taken > 3*uint64(len(uri)) {
		t.Errorf("%d bytes were allocated to read %d from a URI of %d", taken, len(path), len(uri))
	}
}

func BenchmarkMatchesStrictly(b *testing.B) {
	template := parse(b, "users://by/{who}")
	for _, size := range []int{16, 1 << 20, 16 << 20} {
		uri := "users://by/" + strings.Repeat("a", size)
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				template.MatchesStrictly(uri)
			}
		})
	}
}
