package schema

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"
)

// Members visits the members of a JSON object, or the items of an array with empty names, until visit
// returns false. The values are parts of container, and a name lasts only for its visit.
// It refuses what [IsJSON] does.
func Members(container []byte, visit func(name, value []byte) bool) error {
	r := newRun(context.Background(), len(container), 0)
	defer r.release()
	r.anyNumbers = true
	root, err := r.load(container, MaxDepth)
	if err != nil || r.typeOf(root)&containers == 0 {
		return err
	}
	for c := r.enter(root); r.next(&c); {
		var name []byte
		if c.inObject {
			name = r.text(c.name)
		}
		if !visit(name, r.bytes(c.value)) {
			break
		}
	}
	return r.err
}

// AppendMember adds a member to an object whose closing brace is still to come.
func AppendMember(open []byte, name string, value []byte) []byte {
	if len(open) > len("{") {
		open = append(open, ',')
	}
	open, _ = jsontext.AppendQuote(open, name) // It replaces invalid UTF-8.
	return append(append(open, ':'), value...)
}

// splicer replaces values in the text of a run, from its start to its end.
type splicer struct {
	*run
	// out is nil until the first change, and holds the text up to the offset copied.
	out    []byte
	copied int
}

func (s *splicer) replace(v value, with []byte) {
	if s.out == nil {
		s.out = make([]byte, 0, len(s.data)+len(with))
	}
	s.out, s.copied = append(append(s.out, s.data[s.copied:v.at]...), with...), v.end
}

func (s *splicer) replaceText(v value, text string) {
	s.replace(v, nil)
	s.out, _ = jsontext.AppendQuote(s.out, text) // It replaces invalid UTF-8.
}

// result returns the whole text. It is the original if nothing was replaced.
func (s *splicer) result() []byte {
	if s.out == nil {
		return s.data
	}
	return append(s.out, s.data[s.copied:]...)
}
