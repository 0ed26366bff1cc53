package deploy_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/internal/uritemplate"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// If the two differed, a backend could read a resource whose scopes the frontend has not checked.
func TestNodeLibraryChoosesTheTemplateThatTheFrontendDoes(t *testing.T) {
	t.Parallel()
	type round struct {
		Templates []string `json:"templates"`
		URIs      []string `json:"uris"`
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := func() (text string) {
		for range random.IntN(4) {
			text += pick("a", "b", "a=", "b=", ",", "/", ".", ";", "?", "&", "#", "-", "@", "é", " ", `\`, "{", "%41", "%2C", "%2f", "%")
		}
		return text
	}
	expression := func() string {
		return pick("", "", "/", "a", "?k=") + "{" + pick("", "+", "#", ".", "/", ";", "?", "&") + pick("a", "b", "a*", "a,b", "b*,a") + "}"
	}
	var rounds []round
	var want []templateMatch
	for range 200 {
		var r round
		parsed := map[string]*uritemplate.Template{}
		for range 3 {
			template := "u:" + expression() + pick("", expression())
			var err error
			parsed[template], err = uritemplate.Parse(template)
			fronttest.Check(t, err)
		}
		r.Templates = slices.SortedFunc(maps.Keys(parsed), func(a, b string) int { return uritemplate.Compare(parsed[a], parsed[b]) })
		for range 15 {
			uri := parsed[pick(r.Templates...)].Expand(map[string]string{"a": text(), pick("a", "b"): text()})
			at := 2 + random.IntN(len(uri)-1)
			uri = uri[:at] + text() + uri[at:]
			r.URIs, want = append(r.URIs, uri), append(want, chooseTemplate(r.Templates, parsed, uri))
		}
		slices.Reverse(r.Templates)
		rounds = append(rounds, r)
	}

	input, err := json.Marshal(rounds)
	fronttest.Check(t, err)
	testenv.PackLibrary(t)
	match := testenv.NodeIn(t, "typescript", "test/match.js")
	match.Stdin = bytes.NewReader(input)
	var got []templateMatch
	fronttest.Check(t, json.Unmarshal([]byte(testenv.Output(t, match)), &got))
	matched := 0
	for i, w := range want {
		if got[i].Template != w.Template || !maps.Equal(got[i].Variables, w.Variables) {
			t.Fatalf("among %q, %q is read as %q, want %q", rounds[i/15].Templates, rounds[i/15].URIs[i%15], got[i], w)
		}
		if w.Template != "" {
			matched++
		}
	}
	if matched < len(want)/2 {
		t.Errorf("only %d of %d URIs matched", matched, len(want))
	}
}

type templateMatch struct {
	Template  string            `json:"template"`
	Variables map[string]string `json:"variables"`
}

func chooseTemplate(ordered []string, parsed map[string]*uritemplate.Template, uri string) (match templateMatch) {
	at := slices.IndexFunc(ordered, func(template string) bool { return parsed[template].MatchesStrictly(uri) })
	if at < 0 {
		at = slices.IndexFunc(ordered, func(template string) bool { return parsed[template].Variables(uri) != nil })
	}
	if at < 0 {
		return match
	}
	match = templateMatch{ordered[at], parsed[ordered[at]].Variables(uri)}
	// JavaScript's strings cannot hold bytes that are not UTF-8.
	for name, value := range match.Variables {
		match.Variables[name] = string([]rune(value))
	}
	return match
}
