// Package ecma matches the patterns of JSON Schema, which are ECMA-262's
// regular expressions, at a cost that the caller controls.
package ecma

import (
	"errors"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

const (
	// attempt bounds one try of the backtracking engine, which cannot be interrupted.
	attempt = 100 * time.Millisecond
	// maxAttempts bounds the tries for one text.
	maxAttempts = 3
	// stepTime is the time of the backtracking engine that counts as one step.
	stepTime = 50 * time.Nanosecond
	// maxBacktracked bounds the text for a pattern that repeats a group or a backreference
	// in the backtracking engine, which keeps dozens of bytes for each such repeat.
	maxBacktracked = 256 << 10
)

// errUndecided says that a match was given up. The text may or may not match.
var errUndecided = errors.New("the match was given up")

// Pattern is a compiled pattern. It is safe for concurrent use.
type Pattern struct {
	program *program
	// backtracking is set in place of program for what an automaton cannot do,
	// such as a backreference or a count over 1,000.
	backtracking *regexp2.Regexp
	repeatsGroup bool
}

// Compile compiles a pattern. Beyond ECMA-262 it takes what authors bring from
// other languages, such as (?i), \z and [[:alpha:]].
func Compile(source string) (*Pattern, error) {
	if program, err := compileProgram(translate(source)); err == nil {
		return &Pattern{program: program}, nil
	}
	source = tokens.ReplaceAllStringFunc(source, func(token string) string {
		return escapes.ReplaceAllStringFunc(token, bareProperty)
	})
	backtracking, err := regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = attempt
	return &Pattern{backtracking: backtracking, repeatsGroup: repeatsGroup(source)}, nil
}

// group finds the tokens that end a group or refer back to one, and repeat those that repeat what is before them.
var group, repeat = regexp.MustCompile(`^(?:\)|\\[1-9k])`), regexp.MustCompile(`^[*+{]`)

func repeatsGroup(source string) bool {
	previous := ""
	for _, token := range tokens.FindAllString(source, -1) {
		if group.MatchString(previous) && repeat.MatchString(token) {
			return true
		}
		previous = token
	}
	return false
}

// StepsPerByte is the most that a match spends on one byte outside of lookarounds, or 0 if it backtracks.
func (p *Pattern) StepsPerByte() int {
	if p.program == nil {
		return 0
	}
	return 2 * len(p.program.Inst)
}

// Matcher holds the memory that matches reuse. It serves one goroutine.
type Matcher struct {
	// Spend is told of the work as it is done, and returns false to give up.
	Spend func(steps int) bool

	// levels has the threads of a pattern, then those of each lookaround inside the one before.
	levels []*threads
	runes  []rune
	gaveUp bool
}

// Match reports whether the pattern matches anywhere in text, which is UTF-8.
// An error means that the match was given up, so the text may or may not match.
func (m *Matcher) Match(p *Pattern, text []byte) (bool, error) {
	if p.program == nil {
		return m.backtrack(p, text)
	}
	m.gaveUp = false
	matched := m.run(p.program, text, 0, 0)
	if m.gaveUp {
		return false, errUndecided
	}
	return matched, nil
}

// backtrack pays for its time in steps, since the engine counts nothing. A try
// may time out only because the machine is busy, so it is repeated.
func (m *Matcher) backtrack(p *Pattern, text []byte) (bool, error) {
	if len(text) > maxBacktracked && p.repeatsGroup {
		return false, errUndecided
	}
	if cap(m.runes) < len(text) {
		m.runes = make([]rune, 0, len(text))
	}
	runes := m.runes[:0]
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		runes, text = append(runes, r), text[size:]
	}
	for range maxAttempts {
		began := time.Now()
		matched, err := p.backtracking.MatchRunes(runes)
		if !m.Spend(1 + int(min(time.Since(began), 2*attempt)/stepTime)) {
			break
		}
		if err == nil {
			return matched, nil
		}
	}
	return false, errUndecided
}

// Release lets go of the memory that grew with a text.
func (m *Matcher) Release() { m.runes = nil }
