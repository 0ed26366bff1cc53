package expr

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/internal/schema"
)

// inventor makes up rules, and arguments for them.
type inventor struct{ *rand.Rand }

func (i inventor) one(of ...string) string { return of[i.IntN(len(of))] }

func (i inventor) field() string {
	return i.one("arguments.a", "arguments.a", "arguments.aB", "arguments.a.k", "arguments.k")
}

func (i inventor) operand() string {
	return i.one(i.field(), i.field(), i.field(), "1", "2", "-1", "1.0", "'x'", "'xy'", "'sre'", "true", "null",
		"caller.subject", "tool.name", "caller.claims.id", "caller.claims.verified", "caller.claims.none", "caller.claims.absent", "caller.claims.realm_access.roles")
}

func (i inventor) rule(depth int) string {
	switch choice := i.IntN(5 + 3*min(depth, 1)); choice {
	case 0:
		return i.operand() + i.one(" == ", " != ", " < ", " <= ", " > ", " >= ") + i.operand()
	case 1:
		return i.operand() + " in " + i.one("[1, 2]", "['x', 1]", "[]", "[1, arguments.a]", i.field(), "caller.scopes", "caller.claims.groups", "caller.claims.mixed")
	case 2:
		return "has(" + i.field() + ")"
	case 3:
		return i.field() + i.one(".startsWith(", ".endsWith(") + i.operand() + ")"
	case 4:
		return i.field()
	case 5:
		return "!(" + i.rule(depth-1) + ")"
	default:
		return "(" + i.rule(depth-1) + i.one(") && (", ") || (") + i.rule(depth-1) + ")"
	}
}

func (i inventor) object(depth int) string {
	var members []string
	for _, name := range []string{"a", "aB", "k", i.one("A", "a_b", "K", `\u212a`, "z", "z", "z", "_a")} {
		value := i.one("1", "2", "-1", "-0", "1.0", "1e0", "18446744073709551615", "18446744073709551617", `"x"`, `"xy"`, `"\u0078"`, `"1"`, `"read"`, `"alice"`,
			"true", "false", "null", "[]", `[1, 2]`, `["x",1]`, `[1.0]`)
		if depth > 0 && i.IntN(4) == 0 {
			value = i.object(depth - 1)
		}
		if i.IntN(5) > 0 {
			members = append(members, `"`+name+`": `+value)
		}
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func TestShortcutNeverDiffersFromTheLibrary(t *testing.T) {
	i, input, sure := inventor{rand.New(rand.NewPCG(1, 2))}, alice(t), 0
	for range 3000 {
		rule, err := NewRule(i.rule(2))
		for n := 0; n < 30 && err == nil; n++ {
			arguments := i.object(1)
			input.Arguments = NewArguments([]byte(arguments), schema.Shape{})
			if quick := rule.shortcut(input); quick.kind == 't' {
				if holds, err := rule.interpret(input); err != nil || holds != (quick.number == 1) {
					t.Fatalf("for %s, %s gives %v and the error %v, but its shortcut %d", arguments, rule.Source(), holds, err, quick.number)
				}
				sure++
			}
		}
	}
	if sure < 5000 {
		t.Errorf("only %d shortcuts gave an answer", sure)
	}
}

func TestRuleKnowsTheFieldsThatItReads(t *testing.T) {
	rule, err := NewRule(`has(arguments.a.b) && arguments['c'][0].d > 1 && 'e' in arguments && arguments.?f.orValue(true) &&
		arguments.g.all(x, x.h == caller.claims.i && [1].all(x, x > 0)) && caller.claims.j.all(arguments, arguments.k)`)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rule.Fields()); got != "[[a] [a b] [c] [c [] d] [e] [f] [g] [g [] h]]" {
		t.Error(got)
	}
}

func TestValuesAsJSON(t *testing.T) {
	input := alice(t)
	input.Arguments = NewArguments([]byte(`{"file":"a","exact":{"n":1e400}}`), schema.Shape{})
	for source, want := range map[string]string{
		`{'b': [1, 2.5, null], 'a': caller.claims.id}`: `{"a":9007199254740993,"b":[1,2.5,null]}`,
		`caller.subject + '/"' + arguments.file`:       `"alice/\"a"`,
		`arguments.exact`:                              `{"n":1e400}`,
		`caller.claims.realm_access`:                   `{"roles":["admin"]}`,
		`[]`:                                           `[]`,
		`caller.claims.none`:                           "its value is empty",
		`caller.claims.nothing`:                        "its value is empty",
		`{1: 2}`:                                       "its value has a key that is no string",
	} {
		value, err := NewValue(source)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := value.JSON(input); !slices.Contains([]string{string(got), fmt.Sprint(err)}, want) {
			t.Errorf("%s gives %s and the error %v", source, got, err)
		}
	}
}
