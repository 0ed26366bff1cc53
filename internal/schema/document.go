package schema

import (
	"bytes"
	"math/bits"
)

// value is a JSON value, or a member's name, by its offsets in the text of a run.
type value struct{ at, end int }

// document is JSON text with an index that gives the end of any object or
// array in constant time, so that stepping over one never reads it again.
type document struct {
	data []byte
	// hasEscapes is false if each string is its own text.
	hasEscapes bool
	// ends has the end of each object and array, in the order of their starts.
	ends []uint32
	// starts has a bit for each offset at which one starts, and earlier counts
	// the bits before each word of starts. Together they give its place in ends.
	starts  bitset
	earlier []uint32
}

// reset starts an empty index of data.
func (d *document) reset(data []byte) {
	d.data, d.hasEscapes, d.ends = data, false, d.ends[:0]
	d.starts, d.earlier = zeroed(d.starts, words(len(data))), zeroed(d.earlier, words(len(data)))
	if len(data) > maxPooled {
		// Growing by append would allocate five times as much in all.
		most := bytes.Count(data, []byte("{")) + bytes.Count(data, []byte("["))
		d.ends = zeroed(d.ends, min(most, len(data)/2))[:0]
	}
}

// addStart enters the object or array at an offset, and returns its place in
// ends. Until its end is written there, it holds all the text that follows.
func (d *document) addStart(at int) (place int) {
	place = len(d.ends)
	if d.starts[at>>6] == 0 {
		d.earlier[at>>6] = uint32(place)
	}
	d.starts.add(at)
	d.ends = append(d.ends, uint32(len(d.data)))
	return place
}

// end returns the end of the value that starts at an offset.
func (d *document) end(at int) int {
	data := d.data
	switch data[at] {
	case '{', '[':
		return int(d.ends[int(d.earlier[at>>6])+bits.OnesCount64(d.starts[at>>6]&(1<<(at&63)-1))])
	case '"':
		for at++; data[at] != '"'; at++ {
			if data[at] == '\\' {
				at++
			}
		}
		return at + 1
	default:
		for at < len(data) && !separates(data[at]) && !closes(data[at]) {
			at++
		}
		return at
	}
}

// peek returns the character at an offset, or zero beyond the end.
func (d *document) peek(at int) byte {
	if at < len(d.data) {
		return d.data[at]
	}
	return 0
}

func (d *document) skipSpace(at int) int {
	for ; at < len(d.data); at++ {
		if char := d.data[at]; char > ' ' || char != ' ' && char != '\n' && char != '\t' && char != '\r' {
			break
		}
	}
	return at
}

// skipSeparators steps to the next value or closing bracket of text that is known to be JSON.
func (d *document) skipSeparators(at int) int {
	for separates(d.data[at]) {
		at++
	}
	return at
}

func separates(char byte) bool { return char <= ' ' || char == ',' || char == ':' }
func closes(char byte) bool    { return char == '}' || char == ']' }

func (d *document) bytes(v value) []byte   { return d.data[v.at:v.end] }
func (d *document) typeOf(v value) typeSet { return typeOf(d.data[v.at]) }
