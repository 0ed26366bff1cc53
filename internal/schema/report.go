package schema

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const (
	// An error lists at most maxProblems, each in at most maxProblemText bytes.
	maxProblems    = 20
	maxProblemText = 400
	// maxWorded bounds the problems that are put into words, of which many may be the same.
	maxWorded = 5 * maxProblems
	// A path names at most maxPathSteps, half from each of its ends, each in at most maxStepText bytes.
	maxPathSteps = 100
	maxStepText  = 100
	// hidden stands for data in a redacted message.
	hidden = "*"
	// unexplained is the message if a cycle of references has kept every problem from the report.
	unexplained = "the value does not fit the schema"
)

// report collects the problems of a value. A run fills it in a second pass,
// once the first has found that there are any.
type report struct {
	reporting bool
	// path leads to the value that is being checked.
	path   []step
	lines  []string
	worded int
	// more says that there are problems beyond the lines.
	more bool
	// firm counts the problems that unquoting does not mend. The pass ends when they fill the report.
	firm int
	// quoted has the offsets of strings that hold JSON and were refused for
	// being strings, and textual those of strings that were refused for any
	// other reason. Both are nil in a pass that will unquote nothing.
	quoted, textual bitset
}

// goesOn reports whether a check that has come to result has any reason to look further.
func (r *run) goesOn(result verdict) bool {
	if !r.reporting {
		return result != no
	}
	return r.err == nil && r.firm <= maxProblems && (!r.more || r.quoted != nil)
}

func (r *run) wantsWords() bool { return r.reporting && !r.more && r.err == nil }

// problem notes that v breaks a rule, and reports whether the caller is to say
// how. ofType says that any value of v's type would break it.
func (r *run) problem(v value, ofType bool) bool {
	if !r.reporting {
		return false
	}
	if !r.noteString(v, ofType) {
		r.firm++
	}
	return r.wantsWords()
}

// fail reports a problem whose words are fixed.
func (r *run) fail(v value, text string) verdict {
	if r.problem(v, false) {
		r.say("%s", text)
	}
	return no
}

// say words a problem of the value that is being checked.
func (r *run) say(format string, args ...any) { r.add(r.located(fmt.Sprintf(format, args...))) }

// located puts the path before the words of a problem.
func (r *run) located(text string) string {
	if len(r.path) == 0 {
		return shorten(text)
	}
	path := r.path
	if len(path) > maxPathSteps {
		path = slices.Concat(path[:maxPathSteps/2], path[len(path)-maxPathSteps/2:])
	}
	names := make([]string, len(path))
	for i, step := range path {
		switch {
		case step.name == value{}:
			names[i] = strconv.Itoa(step.index)
		case r.redacted && !step.declared:
			names[i] = hidden
		default:
			names[i] = cutMiddle(r.text(step.name), maxStepText)
		}
	}
	if len(path) < len(r.path) {
		names[maxPathSteps/2] = "…"
	}
	return shorten(strings.Join(names, ".") + ": " + text)
}

func (p *report) add(line string) {
	p.worded++
	isNew := !slices.Contains(p.lines, line)
	if isNew && len(p.lines) == maxProblems || p.worded > maxWorded {
		p.more = true
	} else if isNew {
		p.lines = append(p.lines, line)
	}
}

func (p *report) summary() error {
	if len(p.lines) == 0 {
		return errors.New(unexplained)
	}
	slices.Sort(p.lines)
	if p.more || p.firm > maxProblems {
		p.lines = append(p.lines, "and more")
	}
	return errors.New(strings.Join(p.lines, "; "))
}

// show writes a string, a name or a number of the text for a message.
func (r *run) show(v value) string {
	switch {
	case r.redacted:
		return hidden
	case r.typeOf(v) == typeNumber:
		return parseDecimal(r.bytes(v), nil).String()
	default:
		return quote(r.text(v))
	}
}

var quoteEscapes = strings.NewReplacer(`\"`, `"`, `'`, `\'`)

// quote writes a name or a value for a message, in single quotes.
func quote(text []byte) string {
	quoted := strconv.Quote(cutMiddle(text, maxProblemText))
	return "'" + quoteEscapes.Replace(quoted[1:len(quoted)-1]) + "'"
}

// shorten cuts the middle out: a message starts with the field, may quote a
// long value, and ends with what was expected.
func shorten(text string) string { return cutMiddle(text, maxProblemText) }

func cutMiddle[Text string | []byte](text Text, limit int) string {
	if len(text) <= limit {
		return string(text)
	}
	return strings.ToValidUTF8(string(text[:limit/2])+" … "+string(text[len(text)-limit/2:]), "")
}
