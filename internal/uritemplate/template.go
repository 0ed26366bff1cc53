// Package uritemplate matches URIs against the templates of resources, for the
// frontend and for backends alike.
//
// A URI matches strictly if RFC 6570 could have produced it, and leniently if the
// official SDKs would take it for such a URI. Frontends and backends of different
// releases agree only on strict matches. So both sides look for a lenient match
// only if no resource, no strict match and no prefix has the URI.
//
// Time is linear in the length of a URI. Only the values that are returned take
// memory that grows with it.
package uritemplate

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	rfc6570 "github.com/yosida95/uritemplate/v3"
)

// maxSize bounds the length of a template plus the limits of its variables, such
// as the 3 of {code:3}, so that package regexp can compile its patterns.
const maxSize = 50_000

// Template is a parsed template. It is safe for concurrent use.
type Template struct {
	text  string
	parts []part
	// standard is false for a template that only the SDKs accept, such as {user-id}.
	standard bool
	// The patterns are compiled at their first use, since a catalog may have thousands.
	strict  func() *strictPattern
	lenient func() *lenientPattern
}

// part is a literal, or else an expression, which has variables.
type part struct {
	literal string
	operator
	variables []variable
}

type variable struct {
	name    string
	explode bool
	// limit is the most characters of a value, or zero.
	limit int
}

// operator says how an expression is expanded.
type operator struct {
	first, separator string
	// named values are written as name=value, and reserved ones keep characters such as "/".
	named, reserved bool
}

var operators = map[byte]operator{
	'+': {separator: ",", reserved: true},
	'#': {first: "#", separator: ",", reserved: true},
	'.': {first: ".", separator: "."},
	'/': {first: "/", separator: "/"},
	';': {first: ";", separator: ";", named: true},
	'?': {first: "?", separator: "&", named: true},
	'&': {first: "&", separator: "&", named: true},
}

var variablePattern = regexp.MustCompile(`^([\pL\pN_%$][\pL\pN_%$.:@-]*?)(?:(\*)|:([1-9]\d{0,3}))?$`)

// Parse reads an RFC 6570 template. Like the TypeScript SDK, it also accepts
// names such as "user-id", spaces around them, and literals that are not escaped.
func Parse(text string) (*Template, error) {
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return nil, errors.New("it has a control character or invalid UTF-8")
	}
	t, size := &Template{text: text}, len(text)
	for rest := text; rest != ""; {
		next, after, err := parsePart(rest)
		if err != nil {
			return nil, err
		}
		for _, v := range next.variables {
			size += v.limit
		}
		t.parts, rest = append(t.parts, next), after
	}
	if size > maxSize {
		return nil, errors.New("it is too long")
	}
	_, err := rfc6570.New(text)
	t.standard = err == nil
	t.strict = sync.OnceValue(func() *strictPattern { return compileStrict(t.parts) })
	t.lenient = sync.OnceValue(func() *lenientPattern { return compileLenient(t.parts) })
	return t, nil
}

func parsePart(text string) (p part, rest string, err error) {
	if text[0] != '{' {
		p.literal, _, _ = strings.Cut(text, "{")
		if strings.Contains(p.literal, "}") {
			return p, "", errors.New(`a "}" closes no expression`)
		}
		return p, text[len(p.literal):], nil
	}
	list, rest, closed := strings.Cut(text[1:], "}")
	if !closed {
		return p, "", errors.New(`an expression lacks its "}"`)
	}
	p.separator = ","
	if op, found := operators[text[1]]; found {
		p.operator, list = op, list[1:]
	}
	for spec := range strings.SplitSeq(list, ",") {
		found := variablePattern.FindStringSubmatch(strings.TrimSpace(spec))
		if found == nil {
			return p, "", fmt.Errorf("%q is not the name of a variable", spec)
		}
		limit, _ := strconv.Atoi(found[3]) // Without a limit it is zero.
		p.variables = append(p.variables, variable{name: found[1], explode: found[2] != "", limit: limit})
	}
	return p, rest, nil
}

// Literal is the text before the first expression, with which every match starts.
func (t *Template) Literal() string {
	if len(t.parts) == 0 {
		return ""
	}
	return t.parts[0].literal
}

// Standard reports whether the template follows RFC 6570. Any other has only lenient matches.
func (t *Template) Standard() bool { return t.standard }

// Compare gives the order in which a backend tries its templates.
func Compare(a, b *Template) int {
	return cmp.Or(len(b.Literal())-len(a.Literal()), strings.Compare(a.text, b.text))
}

// MatchesStrictly reports whether uri is written as RFC 6570 expands the template.
func (t *Template) MatchesStrictly(uri string) bool {
	return t.standard && strings.HasPrefix(uri, t.Literal()) && t.strict().MatchString(uri)
}

// Variables returns the decoded values in a URI that matches in either way, and
// otherwise nil. A list is joined with commas.
func (t *Template) Variables(uri string) map[string]string {
	if t.standard {
		if values := t.strict().values(uri); values != nil {
			return values
		}
	}
	if normal, matches := t.Normalize(uri); matches {
		return t.lenient().normal.values(normal)
	}
	return nil
}
