package uritemplate

import (
	"regexp"
	"slices"
	"strings"
)

// maxLenientURI bounds the copies that a lenient match makes. The TypeScript and
// Python SDKs refuse a longer URI.
const maxLenientURI = 1 << 20

// lenientPattern finds the text that belongs to each expression, however that is written.
type lenientPattern struct {
	// The Regexp has a group for each expression of parts.
	*regexp.Regexp
	parts []part
	// normal reads the normal form.
	normal *strictPattern
}

// Normalize reports whether uri matches leniently, and returns it in the normal
// form: values escaped as RFC 6570 does, and parameters in the template's order,
// without those that it does not name.
//
// A URI that servers read in different ways does not match. That is one which
// repeats a parameter, or has what a URL parser drops or takes for a slash.
func (t *Template) Normalize(uri string) (normal string, matches bool) {
	if len(uri) > maxLenientURI || !strings.HasPrefix(uri, t.Literal()) || parsersAlter(uri) {
		return "", false
	}
	p := t.lenient()
	spans := p.FindStringSubmatch(uri)
	if spans == nil {
		return "", false
	}
	var out strings.Builder
	for _, part := range p.parts {
		if part.variables == nil {
			out.WriteString(part.literal)
			continue
		}
		spans = spans[1:]
		if !part.named {
			escape(&out, spans[0], part.keeps(), true)
		} else if !part.writeParameters(&out, spans[0]) {
			return "", false
		}
	}
	return out.String(), p.normal.MatchString(out.String())
}

// parsersAlter reports whether the URL parser of browsers and Node would make another URI of this one.
func parsersAlter(uri string) bool {
	return strings.HasSuffix(uri, " ") || strings.ContainsFunc(uri, func(r rune) bool { return r < ' ' || r == '\\' })
}

func compileLenient(parts []part) *lenientPattern {
	p := &lenientPattern{parts: joinParameters(parts)}
	// A value may hold "?", "#" or ";" only if the template has no use for that character.
	stops := ""
	for mark, ends := range map[string]string{"?": "?#", "#": "#", ";": ";"} {
		if slices.ContainsFunc(p.parts, func(p part) bool { return p.has(mark) }) {
			stops += ends
		}
	}
	var source strings.Builder
	for _, part := range p.parts {
		source.WriteString(part.lenientSource(stops))
		if part.has("?") {
			stops = "&#"
		}
	}
	p.Regexp, p.normal = regexp.MustCompile("^"+source.String()+"$"), compileStrict(p.parts)
	return p
}

func (p part) has(mark string) bool { return p.first == mark || strings.Contains(p.literal, mark) }

// joinParameters makes one expression of neighbours such as {?a}{&b}, whose parameters may come in any order.
func joinParameters(parts []part) (joined []part) {
	for _, next := range parts {
		if last := len(joined) - 1; last >= 0 && next.named && joined[last].separator == next.separator {
			joined[last].variables = slices.Concat(joined[last].variables, next.variables)
		} else {
			joined = append(joined, next)
		}
	}
	return joined
}

// lenientSource is the part's pattern. Outside a query no value has braces, so
// that a template which was never filled in names no resource.
func (p part) lenientSource(stops string) string {
	segment := "[^/{}" + stops + "]*"
	switch {
	case p.variables == nil:
		return regexp.QuoteMeta(p.literal)
	case p.first == "?" || p.first == "&":
		return "([" + p.first + "][^#]*)?"
	case p.first == ";":
		return "((?:;" + segment + ")*)"
	case p.first == "#":
		return "(#[^{}]*)?"
	case p.reserved:
		return "([^{}" + stops + "]*)"
	case p.first == "/" && slices.ContainsFunc(p.variables, func(v variable) bool { return v.explode }):
		return "((?:/" + segment + ")*)"
	case p.first == "/":
		return "(" + strings.Repeat("(?:/"+segment+")?", len(p.variables)) + ")"
	default:
		return "(" + regexp.QuoteMeta(p.first) + segment + ")?"
	}
}

// keeps returns the reserved characters that stay as they are in the normal form of an expression.
func (p part) keeps() string {
	if p.reserved {
		return reserved
	}
	return "," + p.separator
}

// writeParameters writes the normal form of a span such as "?b=1&a=2". It reports
// false if a variable that is no list is given twice.
func (p part) writeParameters(out *strings.Builder, span string) bool {
	lead := p.first
	for _, v := range p.variables {
		given, wanted := false, Unescape(v.name)
		for pair := range strings.SplitSeq(strings.TrimPrefix(span, p.first), p.separator) {
			name, value, _ := strings.Cut(pair, "=")
			if Unescape(name) != wanted {
				continue
			}
			if given && !v.explode {
				return false
			}
			out.WriteString(lead + v.name + p.equals(value))
			escape(out, value, ",", true)
			given, lead = true, p.separator
		}
	}
	return true
}
