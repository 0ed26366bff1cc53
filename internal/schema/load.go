package schema

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/go-json-experiment/json/jsontext"
)

var (
	anyNames  = jsontext.AllowDuplicateNames(true)
	errSyntax = errors.New("the value is not JSON")
)

// load makes raw the text of the run, and returns its value. It refuses what is
// not JSON, repeats a name, or is nested deeper than maxDepth. The JSON library
// could do that too, but takes many times the size of a large object for it.
func (r *run) load(raw []byte, maxDepth int) (value, error) {
	if len(raw) > math.MaxInt32 {
		r.stop(fmt.Errorf("%w: it is over 2 GiB", ErrUnchecked))
		return value{}, r.err
	}
	r.reset(raw)
	r.known, r.prints, r.maxDepth = nil, nil, min(maxDepth, MaxDepth)
	at := r.skipSpace(0)
	end := r.scan(at, 1)
	if r.skipSpace(end) < len(raw) {
		r.stop(errSyntax)
	}
	if r.err != nil && errors.Is(r.err, errSyntax) && !r.redacted {
		if _, err := jsontext.NewDecoder(bytes.NewBuffer(raw), anyNames).ReadValue(); err != nil {
			r.err = fmt.Errorf("%w: %s", errSyntax, shorten(err.Error()))
		}
	}
	return value{at, end}, r.err
}

// scan checks the syntax of the value at an offset, enters it into the index, and returns its end.
func (r *run) scan(at, depth int) int {
	switch r.peek(at) {
	case '{':
		return r.scanInside(at, depth, '}')
	case '[':
		return r.scanInside(at, depth, ']')
	case '"':
		return r.scanString(at)
	case 't':
		return r.scanWord(at, "true")
	case 'f':
		return r.scanWord(at, "false")
	case 'n':
		return r.scanWord(at, "null")
	default:
		return r.scanNumber(at)
	}
}

func (r *run) scanInside(at, depth int, closing byte) int {
	place := r.addStart(at)
	if depth > r.maxDepth {
		r.refuse(at, fmt.Sprintf("the value is nested over the %d levels that max_json_depth leaves it", r.maxDepth))
	}
	var names nameFilter
	next, count := r.skipSpace(at+1), 0
	for ; r.spend(1) && r.peek(next) != closing; count++ {
		if count > 0 {
			next = r.pass(next, ',')
		}
		if closing == '}' {
			name := value{next, r.scanString(next)}
			if next = r.pass(r.skipSpace(name.end), ':'); r.err == nil {
				names.add(r.text(name))
			}
		}
		next = r.skipSpace(r.scan(next, depth+1))
	}
	if r.err != nil {
		return len(r.data)
	}
	r.ends[place] = uint32(next + 1)
	if names.mayRepeat {
		if _, again, found := r.firstRepeat(value{at, next + 1}, count); found {
			r.refuse(at, "duplicate object member name "+r.show(again))
		}
	}
	return next + 1
}

// pass steps over a character that must stand at an offset, and over the space after it.
func (r *run) pass(at int, char byte) int {
	if r.peek(at) != char {
		return r.malformed()
	}
	return r.skipSpace(at + 1)
}

func (r *run) malformed() (end int) {
	r.stop(errSyntax)
	return len(r.data)
}

func (r *run) scanWord(at int, word string) int {
	if end := at + len(word); end <= len(r.data) && string(r.data[at:end]) == word {
		return end
	}
	return r.malformed()
}

// scanString leaves a string with more than plain ASCII to the JSON library.
func (r *run) scanString(at int) int {
	data, plain := r.data, true
	end := at + 1
	for ; end < len(data) && data[end] != '"'; end++ {
		if char := data[end]; char == '\\' {
			end, plain, r.hasEscapes = end+1, false, true
		} else if char < ' ' || char > '~' {
			plain = false
		}
	}
	if end >= len(data) || data[at] != '"' || !plain && !jsontext.Value(data[at:end+1]).IsValid() {
		return r.malformed()
	}
	return end + 1
}

func (r *run) scanNumber(at int) int {
	end := at
	if r.peek(end) == '-' {
		end++
	}
	if r.peek(end) == '0' {
		end++
	} else {
		end = r.scanDigits(end)
	}
	if r.peek(end) == '.' {
		end = r.scanDigits(end + 1)
	}
	hasExponent := r.peek(end) == 'e' || r.peek(end) == 'E'
	if hasExponent {
		if end++; r.peek(end) == '+' || r.peek(end) == '-' {
			end++
		}
		end = r.scanDigits(end)
	}
	if (hasExponent || end-at > maxDigits) && r.err == nil && !r.anyNumbers && tooLong(r.data[at:end]) {
		r.refuse(at, fmt.Sprintf("the number has more than %d digits", maxDigits))
	}
	return end
}

func (r *run) scanDigits(at int) int {
	end := at
	for '0' <= r.peek(end) && r.peek(end) <= '9' {
		end++
	}
	if end == at {
		return r.malformed()
	}
	return end
}

// refuse ends the run for a fault in the value at an offset, up to which the index is built.
func (r *run) refuse(at int, fault string) {
	for inside := r.skipSpace(0); inside != at && r.err == nil; {
		c := r.seek(value{at: inside}, at)
		r.path, inside = append(r.path, c.step), c.value.at
	}
	r.stop(errors.New(r.located(fault)))
}
