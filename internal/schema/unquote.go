package schema

import (
	"bytes"
	"context"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
)

// notJSONSteps is the price of finding that a string holds no JSON. It is high
// so that the budget also bounds the errors which the JSON library allocates.
const notJSONSteps = 10_000

// Unquote decodes the strings that [Schema.Admit] would, whether or not the rest of the value fits.
func (s *Schema) Unquote(ctx context.Context, raw []byte) []byte {
	r := newRun(ctx, len(raw), s.breadth)
	defer r.release()
	if r.validate(s.root, raw, MaxDepth, true) != nil && r.err == nil {
		if unquoted := r.unquote(); unquoted != nil && r.err == nil {
			return unquoted
		}
	}
	return raw
}

// noteString notes a problem for [run.unquote], and reports whether unquoting v may mend it.
func (r *run) noteString(v value, ofType bool) bool {
	if r.quoted == nil || len(r.path) == 0 || v == (value{}) || r.typeOf(v) != typeString || r.textual.has(v.at) {
		return false
	}
	if ofType && (r.quoted.has(v.at) || r.holdsJSON(v)) {
		r.quoted.add(v.at)
		return true
	}
	r.textual.add(v.at)
	return false
}

func (r *run) holdsJSON(v value) bool {
	if jsontext.Value(r.inside(v)).IsValid(anyNames) {
		return true
	}
	r.spend(notJSONSteps)
	return false
}

// inside returns the JSON that a string may hold. Text with a backslash is a
// copy, so mending its surrogates never writes to the caller's bytes.
func (r *run) inside(v value) []byte {
	return jsonfix.Surrogates(bytes.Trim(r.text(v), " \t\r\n"))
}

// unquote returns the text with each string decoded that was refused for being
// a string and for no other reason. It returns nil if there is none.
func (r *run) unquote() []byte {
	s := splicer{run: r}
	for i, word := range r.quoted {
		for word &^= r.textual[i]; word != 0 && r.spend(1); word &= word - 1 {
			at := 64*i + bits.TrailingZeros64(word)
			v := value{at, r.end(at)}
			s.replace(v, r.inside(v))
		}
	}
	if s.out == nil {
		return nil
	}
	return s.result()
}
