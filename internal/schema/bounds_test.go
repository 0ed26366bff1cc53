package schema

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// filter is a recursive union as zod writes it.
const filter = `{"$ref":"#/$defs/f","$defs":{"f":{"oneOf":[
	{"type":"object","properties":{"op":{"const":"and"},"arg":{"$ref":"#/$defs/f"}},"required":["op","arg","left"]},
	{"type":"object","properties":{"op":{"const":"or"},"arg":{"$ref":"#/$defs/f"}},"required":["op","arg","right"]},
	{"type":"object","properties":{"op":{"const":"not"},"arg":{"$ref":"#/$defs/f"}},"required":["op","arg"]},
	{"type":"object","properties":{"op":{"const":"eq"},"field":{"type":"string"}},"required":["op","field"]}]}}}`

func mustCompile(t testing.TB, text string) *Schema {
	t.Helper()
	compiled, err := Compile([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return compiled
}

func nest(before, inner, after string, depth int) string {
	return strings.Repeat(before, depth) + inner + strings.Repeat(after, depth)
}

// filled makes values of about a size from a frame and the entries that stand
// for the "%" in it. A "#" in an entry stands for its number.
func filled(frame, entry string) func(size int) string {
	return func(size int) string {
		var entries strings.Builder
		for i := 0; entries.Len() < size; i++ {
			entries.WriteString("," + strings.ReplaceAll(entry, "#", strconv.Itoa(i)))
		}
		return strings.Replace(frame, "%", entries.String()[1:], 1)
	}
}

// loads are large values that cost a naive validator far more than their size.
var loads = []struct {
	name, schema string
	value        func(size int) string
	// want is a part of the error, or empty for a valid value.
	want string
}{
	{"valid list", `{"minItems":1,"items":{"type":"string"}}`, filled(`[%]`, `"a"`), ""},
	{"records", `{"items":{"properties":{"id":{"minimum":0},"tag":{"enum":["a","b"]}},"required":["id"]}}`,
		filled(`[%]`, `{"id":#,"tag":"a","note":"some words"}`), ""},
	{"numbers for strings", `{"items":{"type":"string"}}`, filled(`[%]`, `1`), "19: got number, want string"},
	{"too many numbers", `{"maxItems":100,"items":{"type":"string"}}`, filled(`[%]`, `1`), "maxItems: got"},
	{"quoted numbers", `{"items":{"type":"integer"}}`, filled(`[%]`, `"1"`), ""},
	{"quoted brackets", `{"items":{"type":"array"}}`, filled(`["[%]"]`, nest("[", "", "]", 60)), ""},
	{"words for numbers", `{"items":{"type":"integer"}}`, filled(`[%]`, `"x"`), "and more"},
	{"brackets", `{"items":{"$ref":"#"}}`, filled(`[%]`, nest("[", "", "]", 100)), ""},
	{"many names", `{"propertyNames":{"maxLength":9},"patternProperties":{"^[0-9]+$":{"type":"integer"}}}`,
		filled(`{%}`, `"#":0`), ""},
	{"many unknown names", `{"additionalProperties":false}`, filled(`{%}`, `"#":0`), "additional properties '0', '1'"},
	{"repeated name", `{}`, filled(`{%,"7":1}`, `"#":0`), "duplicate object member name '7'"},
	{"unevaluated", `{"anyOf":[{"patternProperties":{"":{}}},{"required":["0"]}],"unevaluatedProperties":false}`,
		filled(`{%}`, `"#":0`), ""},
	{"unique", `{"uniqueItems":true}`, filled(`[%]`, `#`), ""},
	{"not unique", `{"uniqueItems":true}`, filled(`[%]`, `1`), "items at 0 and 1 are equal"},
	{"unique at each level", `{"uniqueItems":true,"items":{"$ref":"#"}}`, filled(nest("[-1,", "[%]", "]", 100), `#`), ""},
	{"enum at each level", `{"not":{"enum":[[1]]},"items":{"$ref":"#"}}`, filled(nest("[", "[%]", "]", 100), `#`), ""},
	{"contains", `{"contains":{"type":"string"}}`, filled(`[%]`, `1`), "contains schema"},
	{"multiples", `{"items":{"multipleOf":0.25}}`, filled(`[%]`, `#.5`), ""},
	{"filters", `{"items":` + strings.Replace(filter, `{`, `{"$id":"f",`, 1) + `}`,
		filled(`[%]`, nest(`{"arg":`, `{"op":"eq","field":"a"}`, `,"op":"not"}`, 30)), ""},
	{"allOf twice at each level", `{"allOf":[{"items":{"$ref":"#"}},{"items":{"$ref":"#"}}],"type":"array"}`,
		filled(nest("[", "[%,1]", "]", 100), `[]`), "got number, want array"},
	{"if at each level", `{"if":{"items":{"$ref":"#"}},"then":{"items":{"$ref":"#"}},"unevaluatedItems":false}`,
		filled(nest("[", "[%]", "]", 100), `#`), ""},
	{"dynamic", `{"$dynamicAnchor":"a","oneOf":[{"items":{"$dynamicRef":"#a"}},{"not":{"items":{"$dynamicRef":"#a"}}}]}`,
		filled(nest("[", "[%]", "]", 100), `#`), ""},
	{"long path", `{"type":"object","additionalProperties":{"$ref":"#"}}`, func(size int) string {
		return nest(`{"\n`+strings.Repeat("k", size/100)+`":`, filled(`{%}`, `"#":0`)(500), `}`, 100)
	}, "got number, want object"},
	{"long text", `{"maxLength":99999999,"pattern":"^(?!-)[^<]*$"}`, filled(`"%"`, `é\n#`), ""},
	{"long wrong text", `{"pattern":"^(?!-)([a-z0-9,]+-?)+$"}`, filled(`"%!"`, `a#`), "does not match pattern"},
}

// admitCounting returns the steps and the allocated bytes of one Admit.
func admitCounting(ctx context.Context, s *Schema, value string) (steps, allocated int, err error) {
	raw := []byte(value)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := newRun(ctx, len(raw), s.breadth)
	_, err = r.admit(s.root, raw, 128)
	runtime.ReadMemStats(&after)
	return r.steps, int(after.TotalAlloc - before.TotalAlloc), err
}

func expect(t testing.TB, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("got %.600v, want %q", err, want)
	}
}

// poolsLeak reports whether the race detector is on, under which a sync.Pool drops items at random.
func poolsLeak() bool {
	build, _ := debug.ReadBuildInfo()
	return slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func TestWorkAndMemoryAreLinear(t *testing.T) {
	const size = 256 << 10
	for _, load := range loads {
		t.Run(load.name, func(t *testing.T) {
			s := mustCompile(t, load.schema)
			fewer, _, _ := admitCounting(t.Context(), s, load.value(size/4))
			steps, allocated, err := admitCounting(t.Context(), s, load.value(size))
			expect(t, err, load.want)
			if steps > 5*fewer || steps > 40*size {
				t.Errorf("%d bytes took %d steps, and a quarter of them %d", size, steps, fewer)
			}
			// The words of the problems take a fixed amount.
			if allocated > 4*size+1<<20 && !poolsLeak() {
				t.Errorf("%d bytes took %d bytes of memory", size, allocated)
			}
			if err != nil && len(err.Error()) > (maxProblems+1)*(maxProblemText+10) {
				t.Errorf("the error has %d bytes", len(err.Error()))
			}
		})
	}
}

func TestRecursiveUnionTakesFewStepsAtAnyDepth(t *testing.T) {
	s := mustCompile(t, filter)
	for _, depth := range []int{1, 12, 127} {
		for _, level := range [][2]string{{`{"op":"not","arg":`, `}`}, {`{"arg":`, `,"op":"not"}`}} {
			for leaf, want := range map[string]string{
				`{"op":"eq","field":"a"}`: "",
				`{"op":"eq"}`:             "arg: missing property 'field'",
				`{"op":"xor"}`:            "arg.op: value must be 'eq'",
			} {
				steps, _, err := admitCounting(t.Context(), s, nest(level[0], leaf, level[1], depth))
				expect(t, err, want)
				if leaf == `{"op":"eq"}` && strings.Contains(err.Error(), ";") {
					t.Errorf("other branches are reported too: %v", err)
				}
				if steps > 1000*depth {
					t.Errorf("%s at depth %d took %d steps", leaf, depth, steps)
				}
			}
		}
	}
}

func TestUnquotingInEveryBranchOfARecursiveUnionTakesFewSteps(t *testing.T) {
	s := mustCompile(t, `{"anyOf":[{"properties":{"k":{"const":1},"a":{"items":{"$ref":"#"}}},"required":["w"]},
		{"properties":{"n":{"type":"integer"},"a":{"items":{"$ref":"#"}}}}]}`)
	// At this size the table of kept verdicts overflows, which doubles the steps for a byte once.
	value := filled(`{"a":[%]}`, nest(`{"k":1,"n":"3","note":"some words","a":[`, "", `]}`, 30))(1 << 20)
	if steps, _, err := admitCounting(t.Context(), s, value); err != nil || steps > 20*len(value) {
		t.Errorf("%d bytes took %d steps: %v", len(value), steps, err)
	}
}

func TestCheckStopsAtTheTwentiethProblem(t *testing.T) {
	value := filled(`[%]`, `1`)(100_000)
	reading, _, _ := admitCounting(t.Context(), mustCompile(t, `{}`), value)
	for _, text := range []string{`{"items":{"type":"string"}}`, `{"anyOf":[{"items":{"type":"string"}},{"type":"null"}]}`} {
		steps, _, err := admitCounting(t.Context(), mustCompile(t, text), value)
		if steps > reading+200 || strings.Count(err.Error(), "want string") != 20 || !strings.HasSuffix(err.Error(), "more") {
			t.Errorf("%s took %d steps, of which %d read the text: %v", text, steps, reading, err)
		}
	}
}

// quadratic looks ahead to the end of the text from each of its positions.
const quadratic = `"pattern":"(?=[a-z]*!)"`

func TestOneBudgetCoversAllPatterns(t *testing.T) {
	one := `"` + strings.Repeat("a", 300) + `"`
	// Under "not", a mismatch would let the value through.
	s := mustCompile(t, `{"items":{"not":{`+quadratic+`}}}`)
	expect(t, s.Validate(t.Context(), []byte("["+one+"]")), "")

	r := newRun(t.Context(), 0, 0)
	r.budget = 1 << 20
	_, err := r.admit(s.root, []byte(filled(`[%]`, one)(30_000)), MaxDepth)
	if !errors.Is(err, ErrUnchecked) || strings.Contains(err.Error(), "match") || r.steps > r.budget+2*pollSteps {
		t.Errorf("after %d steps: %v", r.steps, err)
	}
}

func TestLargePatternThatMatchesInLinearTimeIsWithinTheBudget(t *testing.T) {
	for source, text := range map[string]string{
		`^(\\S+\\s*){1,1000}$`: strings.Repeat("ordinary ", 490),
		`^(\\w+\\W*){1,1000}$`: strings.Repeat("example ", 900),
		`[a-z0-9]{1,255}@`:     strings.Repeat("x", 60_000) + "@",
	} {
		// The quoted number makes the check read the text three times.
		s := mustCompile(t, `{"properties":{"s":{"pattern":"`+source+`"},"n":{"type":"integer"}}}`)
		_, err := s.Admit(t.Context(), []byte(`{"s":"`+text+`","n":"1"}`), MaxDepth)
		expect(t, err, "")
	}
}

func TestBacktrackingThatIsGivenUpIsNoMismatch(t *testing.T) {
	s := mustCompile(t, `{"not":{"pattern":"^(a+)+\\1$"}}`)
	err := s.Validate(t.Context(), []byte(`"`+strings.Repeat("a", 60)+`!"`))
	if !errors.Is(err, ErrUnchecked) || strings.Contains(err.Error(), "match") {
		t.Errorf("got %v", err)
	}
}

// endsAfter is a context that ends once it has been asked a number of times.
type endsAfter struct {
	context.Context
	polls *int
}

func (c endsAfter) Err() error {
	if *c.polls--; *c.polls < 0 {
		return context.Canceled
	}
	return nil
}

func TestCheckEndsWithItsContext(t *testing.T) {
	for text, value := range map[string]string{
		`{` + quadratic + `}`:          `"` + strings.Repeat("a", 10_000) + `"`,
		`{"items":{"type":"integer"}}`: filled(`[%]`, `"1"`)(100_000),
		`{"uniqueItems":true}`:         filled(`[%]`, `{"a":[#],"b":1}`)(200_000),
	} {
		for polls := range 10 {
			steps, _, err := admitCounting(endsAfter{t.Context(), new(polls)}, mustCompile(t, text), value)
			if !errors.Is(err, context.Canceled) || steps > (polls+1)*pollSteps {
				t.Errorf("%s, ended at poll %d, took %d steps: %v", text, polls, steps, err)
			}
		}
	}
}

func BenchmarkLarge(b *testing.B) {
	for _, load := range loads {
		b.Run(load.name, func(b *testing.B) {
			s, value := mustCompile(b, load.schema), load.value(16<<20)
			for b.Loop() {
				steps, allocated, err := admitCounting(b.Context(), s, value)
				expect(b, err, load.want)
				b.ReportMetric(float64(allocated)/float64(len(value)), "memory/size")
				b.ReportMetric(float64(steps)/float64(len(value)), "steps/byte")
			}
		})
	}
}
