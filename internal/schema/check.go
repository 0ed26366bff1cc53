package schema

import (
	"slices"
)

// verdict says whether a value fits a rule. The order of the three makes min
// their "and" and max their "or".
type verdict uint8

const (
	no verdict = iota
	// maybe depends on a pattern that cannot be compiled. The backend decides such a value.
	maybe
	yes
)

func (v verdict) opposite() verdict { return yes - v }

const (
	// worthKeeping is the number of steps from which a result is kept rather than worked out again.
	worthKeeping = 128
	// A run keeps at most minKept verdicts, and one more for each bytesPerKept of its text.
	minKept      = 4096
	bytesPerKept = 256
	// maxOpen bounds the shared rules inside each other, and with them the goroutine's stack.
	maxOpen = 4 * MaxDepth
)

// visit is a rule applied to the value at an offset.
type visit struct {
	rule      *rule
	at        int32
	reporting bool
}

// outcome is the result of a visit, and the number of firm problems that it reported.
type outcome struct {
	verdict verdict
	firm    uint8
}

// check applies a rule to a value. It stops at the first problem, unless the run is reporting.
func (r *run) check(s *rule, v value) verdict {
	switch {
	case s == nil:
		return yes
	case !r.spend(1):
		return no
	case s.shared:
		return r.checkShared(s, v)
	default:
		return r.apply(s, v)
	}
}

// try is check without reporting.
func (r *run) try(s *rule, v value) verdict {
	reporting := r.reporting
	r.reporting = false
	result := r.check(s, v)
	r.reporting = reporting
	return result
}

// checkInside applies a rule to the value at a cursor.
func (r *run) checkInside(s *rule, c *cursor) verdict {
	if !r.reporting {
		return r.check(s, c.value)
	}
	r.path = append(r.path, c.step)
	result := r.check(s, c.value)
	r.path = r.path[:len(r.path)-1]
	return result
}

// checkShared keeps costly verdicts. Without that, each branch of a recursive
// union would check all that lies below it again, at every level.
func (r *run) checkShared(s *rule, v value) verdict {
	this := visit{s, int32(v.at), r.reporting}
	if known, ok := r.known[this]; ok {
		r.firm += int(known.firm)
		return known.verdict
	}
	for i := len(r.open) - 1; i >= 0 && r.open[i].at == this.at && r.spend(1); i-- {
		if r.open[i].rule == s {
			return r.fail(v, "the schema refers to itself in a cycle")
		}
	}
	if len(r.open) == maxOpen {
		r.stop(errBudget)
	}
	before, firm := r.unsaved(), r.firm
	r.open = append(r.open, this)
	result := r.apply(s, v)
	r.open = r.open[:len(r.open)-1]
	if cost := r.unsaved() - before; cost >= worthKeeping {
		if r.known == nil {
			r.known = map[visit]outcome{}
		} else if len(r.known) >= minKept+len(r.data)/bytesPerKept {
			clear(r.known)
		}
		r.known[this] = outcome{result, uint8(min(r.firm-firm, maxProblems+1))}
		r.saved += cost
	}
	return result
}

func (r *run) apply(s *rule, v value) verdict {
	if s.never {
		return r.fail(v, "false schema")
	}
	kind := r.typeOf(v)
	if s.types != 0 && s.types&kind == 0 && (kind != typeNumber || s.types&typeInteger == 0 || !r.isInteger(v)) {
		if r.problem(v, true) {
			r.say("got %s, want %s", kind, s.types)
		}
		return no
	}
	for i := range s.choices {
		if c := &s.choices[i]; !r.isAmong(c, v) {
			if r.problem(v, c.types&typeString == 0) {
				r.say("%s", c.wanted)
			}
			return no
		}
	}
	result := yes
	switch {
	case kind == typeObject && s.object != nil:
		result = r.checkObject(s.object, v)
	case kind == typeArray && s.array != nil:
		result = r.checkArray(s.array, v)
	case kind == typeString && s.text != nil:
		result = r.checkText(s.text, v)
	case kind == typeNumber && s.number != nil:
		result = r.checkNumber(s.number, v)
	}
	if s.logic != nil && r.goesOn(result) {
		result = min(result, r.checkLogic(s.logic, v))
		if r.goesOn(result) {
			result = min(result, r.checkUnevaluated(s, v))
		}
	}
	return result
}

func (r *run) isAmong(c *choice, v value) bool {
	switch kind := r.typeOf(v); {
	case c.types&kind == 0:
		return false
	case kind != typeString:
		return c.others[r.fingerprint(v)]
	}
	// This is a binary search by hand, because slices.BinarySearch would need a copy of the text.
	text := r.text(v)
	texts := c.texts
	for len(texts) > 4 {
		if half := len(texts) / 2; string(text) < texts[half] {
			texts = texts[:half]
		} else {
			texts = texts[half:]
		}
	}
	return slices.ContainsFunc(texts, func(allowed string) bool { return allowed == string(text) })
}

// checkCount holds a count of characters, items or members to its span. The
// keywords are "min" and "max" followed by suffix.
func (r *run) checkCount(v value, suffix string, count int, want span) verdict {
	result := yes
	if count < want.least {
		if result = no; r.problem(v, false) {
			r.say("min%s: got %d, want %d", suffix, count, want.least)
		}
	}
	if count > want.most {
		if result = no; r.problem(v, false) {
			r.say("max%s: got %d, want %d", suffix, count, want.most)
		}
	}
	return result
}
