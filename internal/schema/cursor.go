package schema

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// step leads from an object or an array to one of its values.
type step struct {
	// name is zero in an array.
	name  value
	index int
	// declared says that the name is one of the schema's properties, and so is not data.
	declared bool
}

// cursor goes through the members of an object or the items of an array.
type cursor struct {
	step
	value    value
	inObject bool
}

// enter returns a cursor that stands before the first value inside v.
func (r *run) enter(v value) cursor {
	return cursor{step: step{index: -1}, value: value{end: v.at + 1}, inObject: r.data[v.at] == '{'}
}

// next moves a cursor on. It returns false at the end, and once the run has ended.
func (r *run) next(c *cursor) bool {
	from := c.value.end
	at := r.skipSeparators(from)
	if closes(r.data[at]) {
		r.spend((at - from) / bytesPerStep)
		return false
	}
	if c.inObject {
		c.name = value{at, r.end(at)}
		at = r.skipSeparators(c.name.end)
	}
	c.value = value{at, r.end(at)}
	c.index++
	if r.typeOf(c.value)&containers == 0 {
		at = c.value.end
	}
	return r.spend(1 + (at-from)/bytesPerStep)
}

// count returns the number of members or items in v.
func (r *run) count(v value) int { return r.seek(v, v.end).index + 1 }

// seek returns a cursor at the value inside v that holds an offset, or else at the last one.
func (r *run) seek(v value, at int) cursor {
	c := r.enter(v)
	for r.next(&c) {
		if c.value.end > at {
			break
		}
	}
	return c
}

// member finds a member of v, which need not be an object.
func (r *run) member(v value, name string) (_ value, found bool) {
	if r.typeOf(v) != typeObject {
		return value{}, false
	}
	for c := r.enter(v); r.next(&c); {
		if string(r.text(c.name)) == name {
			return c.value, true
		}
	}
	return value{}, false
}

// text returns the characters of a string. They may be overwritten by the next call.
func (r *run) text(v value) []byte {
	r.steps += (v.end - v.at) / bytesPerStep
	if !r.hasEscapes || bytes.IndexByte(r.bytes(v), '\\') < 0 {
		return r.data[v.at+1 : v.end-1]
	}
	r.unescaped, _ = jsontext.AppendUnquote(r.unescaped[:0], r.bytes(v)) // The text is valid.
	return r.unescaped
}
