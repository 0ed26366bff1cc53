package schema

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// spellingKeyword is the keyword whose value is a [Spelling].
const spellingKeyword = "x-mcpfront-spelling"

// Spelling says that a backend reads a member in several spellings, as protobuf's JSON does, and which is the usual one.
type Spelling struct {
	// Name is the usual name of a property that this one stands for.
	Name string `json:"name,omitzero"`
	// Text is "number" if a string holds a number, and "base64" if it holds bytes.
	Text string `json:"text,omitzero"`
	// Keys is "integer" if an object's names hold integers.
	Keys string `json:"keys,omitzero"`
	// Values has the usual string for other strings, and for the digits of whole numbers.
	Values map[string]string `json:"values,omitzero"`
}

// findSpellings returns the spellings of a decoded schema, by the schemas that have them.
func findSpellings(compiler *jsonschema.Compiler, root any) map[*jsonschema.Schema]*Spelling {
	found := map[*jsonschema.Schema]*Spelling{}
	walk(root, nil, func(schema any, path []string) {
		if keywords, _ := schema.(node); keywords[spellingKeyword] != nil {
			var spelling Spelling
			text, _ := encode(keywords[spellingKeyword]) // It was decoded from JSON.
			if s, err := compiler.Compile(locationOf(path)); err == nil && json.Unmarshal(text, &spelling) == nil {
				found[s] = &spelling
			}
		}
	})
	return found
}

// Respells reports whether the schema has any [Spelling].
func (s *Schema) Respells() bool { return s.respells }

// Respell returns valid arguments in their usual spelling, so that whoever judges them reads what the
// backend will. It refuses an undeclared name that the backend might take for a declared one.
func (s *Schema) Respell(ctx context.Context, raw []byte) ([]byte, error) {
	if o := s.root.object; !s.respells && s.root.logic == nil && o != nil && o.isFlat() {
		return raw, nil
	}
	r := newRun(ctx, len(raw), s.breadth)
	defer r.release()
	root, err := r.load(raw, MaxDepth)
	if err != nil {
		return nil, err
	}
	w := respeller{splicer{run: r}, s.respells}
	w.value(root, s.Shape())
	return w.result(), r.err
}

// isFlat reports whether an object has only declared members, of which none holds others.
func (o *objectRule) isFlat() bool { return o.closed && o.patterns == nil && !o.nests }

var plainInteger = regexp.MustCompile(`^(0|-?[1-9][0-9]*)$`)

type respeller struct {
	splicer
	// scalars says that strings and numbers may need respelling too.
	scalars bool
}

func (w *respeller) value(v value, shape Shape) {
	if shape.IsZero() || !w.spend(len(shape.rules)) {
		return
	}
	switch w.typeOf(v) {
	case typeObject:
		w.object(v, shape)
	case typeArray:
		item := shape.Item()
		for c := w.enter(v); w.next(&c); {
			w.inside(&c, item)
		}
	case typeString, typeNumber:
		for _, each := range shape.rules {
			if each.spelling != nil && w.scalar(v, each.spelling) {
				return
			}
		}
	}
}

func (w *respeller) inside(c *cursor, shape Shape) {
	w.path = append(w.path, c.step)
	w.value(c.value, shape)
	w.path = w.path[:len(w.path)-1]
}

func (w *respeller) object(v value, shape Shape) {
	numbered := slices.ContainsFunc(shape.rules, func(r *rule) bool { return r.spelling != nil && r.spelling.Keys == "integer" })
	for c := w.enter(v); w.next(&c) && w.spend(len(shape.rules)); {
		name := string(w.text(c.name))
		if numbered && !plainInteger.MatchString(name) {
			w.fail("write the key %s as plain digits, with no + or 0 before them", w.show(c.name))
		}
		if declared := shape.LookAlike(name); declared != "" {
			w.fail("write %s, not %s", quote([]byte(declared)), w.show(c.name))
		}
		if !w.scalars && w.typeOf(c.value)&containers == 0 {
			continue
		}
		usual, inner := shape.Member(name)
		if usual != name {
			if _, twice := w.member(v, usual); twice {
				w.fail("%s and %s are one field; give it once", quote([]byte(usual)), w.show(c.name))
			}
			w.replaceText(c.name, usual)
		}
		w.inside(&c, inner)
	}
}

// scalar reports whether the spelling concerns the value.
func (w *respeller) scalar(v value, spelling *Spelling) bool {
	if w.typeOf(v) == typeNumber {
		usual, known := spelling.Values[w.decimal(v).String()]
		if known {
			w.replaceText(v, usual)
		}
		return known
	}
	switch text := w.text(v); {
	case spelling.Text == "number":
		w.number(v, text)
	case spelling.Text == "base64":
		// Decoders take either alphabet, with or without padding, and skip line breaks.
		plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(toStandard.Replace(string(text)), "=\r\n"))
		if err != nil {
			w.fail("bytes are given in base64")
		}
		w.replaceText(v, base64.StdEncoding.EncodeToString(plain))
	case spelling.Values[string(text)] != "":
		w.replaceText(v, spelling.Values[string(text)])
	default:
		return false
	}
	return true
}

var toStandard = strings.NewReplacer("-", "+", "_", "/")

func (w *respeller) number(v value, text []byte) {
	switch number := jsontext.Value(bytes.TrimSpace(text)); {
	case number.Kind() == '0' && number.IsValid() && !tooLong(number):
		w.replace(v, number)
	case string(text) != "NaN" && string(text) != "Infinity" && string(text) != "-Infinity":
		w.fail("%s is not a number", w.show(v))
	}
}

func (w *respeller) fail(format string, args ...any) {
	w.stop(errors.New(w.located(fmt.Sprintf(format, args...))))
}
