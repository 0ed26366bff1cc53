package ecma_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/mcpfront/mcpfront/internal/schema/ecma"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func matches(t *testing.T, source, text string) bool {
	t.Helper()
	pattern, err := ecma.Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	matcher := ecma.Matcher{Spend: func(int) bool { return true }}
	matched, err := matcher.Match(pattern, []byte(text))
	if err != nil {
		t.Fatalf("%s on %q: %v", source, text, err)
	}
	return matched
}

func TestPatternsTellTextsApart(t *testing.T) {
	for _, test := range []struct{ source, good, bad string }{
		{`^\S+\s\S+$`, "山田\u3000太郎", "山田太郎"},
		{`^\p{Script=Han}+$`, "山田", "yamada"},
		{`^[\p{sc=Greek}\p{gc=Nd}]+$`, "α1", "a1"},
		{`^(\p{Script=Han})\1$`, "山山", "山田"},
		{`^(?<q>['"]).*\k<q>$`, `"a"`, `"a'`},
		{`^.{2,4096}$`, "ab", "a"},
		{`^\s{1,2000}$`, "\u3000", "\u3000a"},
		{`^a{1,2000}$`, "a", "a\n"},
		// These come from other languages.
		{`(?i)^abc\z`, "ABC", "ABCD"},
		{`(?s)^a.b$`, "a\nb", "ab"},
		{`^[[:alpha:]\-]+\-\pL$`, "a-b-é", "1-é"},
		{`^[\s-_]$`, "-", "A"},
		{`^[^]]+$`, "ab", "a]"},
		{`^\Qa.\E$`, "a.", "ab"},
		{`^\x{41}(?P<ahead>b)$`, "Ab", "A"},
		{`^(?>a+)b\Z`, "aab", "aa"},
	} {
		if !matches(t, test.source, test.good) || matches(t, test.source, test.bad) {
			t.Errorf("%s does not take %q and refuse %q", test.source, test.good, test.bad)
		}
	}
}

func TestOnlyAGroupThatRepeatsLimitsTheText(t *testing.T) {
	text := bytes.Repeat([]byte("x"), 300_000)
	for source, limited := range map[string]bool{
		`^[^(]{1,500000}$`:                false,
		`^(?:[A-Za-z0-9+/=]{1,2000000})$`: false,
		`^\(?(x{1,400000})(=+)?\)*$`:      false,
		`^(x|y){1,500000}$`:               true,
		`^((x|y){1,900}){1,900}$`:         true,
		`^(x|y{2000})+$`:                  true,
		`^(x)\1{2,}$`:                     true,
	} {
		pattern, _ := ecma.Compile(source)
		// Whether a try ends within its time depends on the machine, but whether there is one does not.
		tried := false
		matcher := ecma.Matcher{Spend: func(int) bool { tried = true; return true }}
		if matched, err := matcher.Match(pattern, text); tried == limited || matched == (err != nil) || limited && matched {
			t.Errorf("%s gives %v, %v; it was tried: %v", source, matched, err, tried)
		}
	}
}

func TestLookaheadIsCountedAndNeverBacktracks(t *testing.T) {
	pattern, _ := ecma.Compile(`^(?!-)([a-z0-9]+-?)+$`)
	text := []byte(strings.Repeat("a", 1000) + "!")
	var counts [2]int
	for i := range counts {
		matcher := ecma.Matcher{Spend: func(steps int) bool { counts[i] += steps; return true }}
		if matched, err := matcher.Match(pattern, text); matched || err != nil {
			t.Errorf("got %v, %v", matched, err)
		}
	}
	if counts[0] != counts[1] || counts[0] > 20*len(text) {
		t.Errorf("two matches took %v steps", counts)
	}
}

func TestPauseDuringAMatchChangesNothing(t *testing.T) {
	pattern, _ := ecma.Compile(`^(?!\.)(?!.*\.\.)([\w'+\-.]*)[\w+-]@([A-Za-z0-9][A-Za-z0-9\-]*\.)+[A-Za-z]{2,}$`)
	synctest.Test(t, func(t *testing.T) {
		pauses := 0
		matcher := ecma.Matcher{Spend: func(int) bool { pauses++; time.Sleep(time.Minute); return true }}
		if matched, err := matcher.Match(pattern, []byte("ada@example.test")); !matched || err != nil || pauses < 16 {
			t.Errorf("after %d pauses: %v, %v", pauses, matched, err)
		}
	})
}

var (
	atoms = strings.Fields(`a a b ab - é 😀 . \s \S \d \w \W \n \. \/ \u0061 \u{1F600} \ud83d\ude00 \x62 \cJ \0 \p{L}
		\P{Letter} \p{Script=Han} [ab] [^a] [a-c\s] [\S] [^\S\n] [\-a] [a-] [^] [] [\b] [\u0061-\u00e9] [[] ^ $ \b \B`)
	mistakes = strings.Fields(`\- \_ \z \pL \p{Han} \x{41} \8 \01 \k<x> { } ] ( ) * [b-a] [\w-.] [[:alpha:]] (?P<n>a) (?i)
		a{2,1} a{,2} \c1 \u12 [\B] \`)
	openings = strings.Fields(`( (?: (?= (?! (?<= (?<!`)
	counts   = []string{"", "", "", "", "", "*", "+", "?", "{2}", "{0,2}", "+?"}
	letters  = []string{"a", "a", "b", "b", "-", "é", "1", " ", "\n", "\r", "\u3000", "\ufeff", "\u0085", "山", "😀"}
)

func pick(random *rand.Rand, choices []string) string { return choices[random.IntN(len(choices))] }

func randomPattern(random *rand.Rand, depth int) (source string) {
	for range 1 + random.IntN(3) {
		switch n := random.IntN(30); {
		case n == 0:
			source += pick(random, mistakes)
		case n < 3:
			source += "|"
		case n < 12 && depth > 0:
			source += pick(random, openings) + randomPattern(random, depth-1) + ")" + pick(random, counts)
		default:
			source += pick(random, atoms) + pick(random, counts)
		}
	}
	return source
}

// inJavaScript prints for each pattern whether it matches each text, or null if
// it is refused. It tries each start by itself, since V8 also starts inside a surrogate pair.
const inJavaScript = `const [patterns, texts] = JSON.parse(require("fs").readFileSync(0));
const starts = (text) => [...text].reduce((all, char) => [...all, all.at(-1) + char.length], [0]);
console.log(JSON.stringify(patterns.map((source) => {
	let pattern;
	try { pattern = new RegExp(source, "uy"); } catch { return null; }
	return texts.map((text) => starts(text).some((at) => ((pattern.lastIndex = at), pattern.test(text))));
})));`

func TestPatternsMeanWhatTheyDoInJavaScript(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	sources, texts := make([]string, 2000), make([]string, 30)
	for i := range sources {
		sources[i] = randomPattern(random, 2)
	}
	for i := range texts {
		for range i % 5 {
			texts[i] += pick(random, letters)
		}
	}
	input, _ := json.Marshal([][]string{sources, texts})
	node := testenv.Node(t, "--input-type=commonjs", "-e", inJavaScript)
	node.Stdin = bytes.NewReader(input)
	output, err := node.Output()
	var verdicts [][]bool
	if err != nil || json.Unmarshal(output, &verdicts) != nil || len(verdicts) != len(sources) {
		t.Fatalf("node: %v: %.200s", err, output)
	}
	for i, source := range sources {
		if strict := ecma.Strict(source); strict != (verdicts[i] != nil) {
			t.Errorf("%s: Strict says %v", source, strict)
		}
		pattern, err := ecma.Compile(source)
		if err != nil && verdicts[i] != nil {
			t.Fatalf("%s: %v", source, err)
		}
		matcher := ecma.Matcher{Spend: func(int) bool { return true }}
		for j, want := range verdicts[i] {
			if got, err := matcher.Match(pattern, []byte(texts[j])); got != want || err != nil {
				t.Errorf("%s on %q gives %v, %v", source, texts[j], got, err)
				break
			}
		}
	}
}
