package policy

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

var omitted = []string{"x", "é"}

func omit(text string) string {
	if kept := without(text, omitted); kept != nil {
		return string(kept)
	}
	return text
}

func TestOmitKeepsAllOtherBytes(t *testing.T) {
	for text, want := range map[string]string{
		`{"x":1}`: `{}`,
		`{"x":1,"x":[2],"a":9007199254740993,"x":3}`:         `{"a":9007199254740993}`,
		"{\n  \"a\": 1.0,\n  \"x\": {\"b\": \"}\"}\n}":       "{\n  \"a\": 1.0\n}",
		`{"\u0078":1,"X":2,"xx":3}`:                          `{"X":2,"xx":3}`,
		`{"a":"x","b":["x",":"],"c":"{\"x\":1}"}`:            `{"a":"x","b":["x",":"],"c":"{\"x\":1}"}`,
		"{\"x\":1,\"a\":2}\n{\"a\":3,\"x\":4}\n":             "{\"a\":2}\n{\"a\":3}\n",
		`HTTP 409, a 5" disk: {"a":1,"x":"secret"} and more`: `HTTP 409, a 5" disk: {"a":1} and more`,
		`[{"a":1,"x":{"cut":"sho`:                            `[{"a":1`,
		`x, "x" and {x: 1}`:                                  `x, "x" and {x: 1}`,
		"{\"a\":1,\"x\":\"cut\n{\"a\":2}":                    "{\"a\":1\n{\"a\":2}",
		"{\"a\":1,\"x\":[[1,true\n(cut) 5 more pages":        "{\"a\":1\n(cut) 5 more pages",
		`Say "keep", "x": the table goes`:                    `Say "keep", "x": the table goes`,
		`{"a":NaN,"x":[NaN,-Infinity]}`:                      `{"a":NaN}`,
		"{\"\n:1}":                                           "{\"\n:1}",
		`{"x":`:                                              `{"x":`,
		`{"x\`:                                               `{"x\`,
	} {
		if got := omit(text); got != want {
			t.Errorf("%s\nbecomes %s\nwant    %s", text, got, want)
		}
	}
}

// randomJSON returns a value, and the same without the omitted members.
func randomJSON(r *rand.Rand, depth int) (whole, rest string) {
	one := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	gap := func() string { return one("", "", " ", "\r\n\t") }
	kind := r.IntN(4)
	if depth == 0 || kind == 0 {
		scalar := one(`1`, `-2.5e3`, `null`, `true`, `"x"`, `","`, `"{"`, `":"`, `"\\"`, `"\",\"x\":"`, `"a,"`, `"]}"`)
		return scalar, scalar
	}
	var all, kept []string
	for range r.IntN(5) {
		value, left := randomJSON(r, depth-1)
		name := ""
		if kind > 1 {
			name = one(`"x"`, `"\u0078"`, `"é"`, `"\u00e9"`, `"a"`, `"b,"`, `"{"`, `"\"x"`)
		}
		if slices.Contains([]string{`"x"`, `"\u0078"`, `"é"`, `"\u00e9"`}, name) {
			all = append(all, gap()+name+gap()+":"+gap()+value+gap())
			continue
		} else if name != "" {
			name += gap() + ":"
		}
		all, kept = append(all, gap()+name+gap()+value+gap()), append(kept, name+left)
	}
	if kind == 1 {
		return "[" + strings.Join(all, ",") + "]", "[" + strings.Join(kept, ",") + "]"
	}
	return "{" + strings.Join(all, ",") + "}", "{" + strings.Join(kept, ",") + "}"
}

func TestOmitAgreesWithADecoder(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		whole, rest := randomJSON(r, 4)
		var got, want any
		if err := json.Unmarshal([]byte(rest), &want); err != nil {
			t.Fatal(err)
		}
		if err := json.Unmarshal([]byte(omit(whole)), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%s\nbecomes %s\nwant    %s (%v)", whole, omit(whole), rest, err)
		}
		if start := whole[:r.IntN(len(whole))]; len(omit(start)) > len(start) {
			t.Fatalf("%s grows", start)
		}
	}
}

// Each of these would take hours if any part were read again for each of its members.
func TestOmitReadsAwkwardTextsOnce(t *testing.T) {
	const n = 1 << 20
	for text, size := range map[string]int{
		strings.Repeat(`{"a":`, n) + `{"x":1}`:                           5*n + 2,
		"{" + strings.Repeat(" ", n) + strings.Repeat(`"x":1,`, n) + "}": 2,
		strings.Repeat(`,"`, n):                                          2 * n,
		`,"` + strings.Repeat(`,\"`, n):                                  3*n + 2,
		strings.Repeat(`{"x":`, n):                                       1,
	} {
		if got := len(omit(text)); got != size {
			t.Errorf("%.20s… has %d bytes left, want %d", text, got, size)
		}
	}
}

func TestCutKeepsWholeCharactersWithinTheLimit(t *testing.T) {
	text := `"` + strings.Repeat("é😀a", 400) + `"`
	for limit := 1; limit < 1000; limit++ {
		for _, output := range []*wire.ToolOutput{
			{Structured: []byte(text)},
			{Content: []*pb.Content{wire.Text(text), wire.Text("later")}, Note: text},
		} {
			cut(output, limit, false)
			for _, block := range output.Content {
				if !utf8.ValidString(block.GetText()) || block.GetText() == "" || block.GetText() == "later" {
					t.Fatalf("with the limit %d, a block is %q", limit, block.GetText())
				}
			}
			if size := Size(output); limit >= 500 && (size > limit || size < limit-2*utf8.UTFMax) || output.Structured != nil || output.IsError {
				t.Fatalf("with the limit %d, the result has %d bytes: %v", limit, size, output)
			}
		}
	}
}
