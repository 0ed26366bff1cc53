package uritemplate

import (
	"fmt"
	"regexp"
	"strings"
)

// The patterns for one character of a value.
const (
	unreservedUnit = `(?:[\w.~-]|%[[:xdigit:]]{2})`
	reservedUnit   = `(?:[\w.~:/?#\[\]@!$&'()*+,;=-]|%[[:xdigit:]]{2})`
)

// maxRepeat is the largest count that package regexp takes around the {2} of a unit.
const maxRepeat = 500

// strictPattern accepts the URIs, and finds the values, that Match of
// github.com/yosida95/uritemplate does, which backends of other releases use.
// That function copies its captures at each character, so it cannot take a long URI.
type strictPattern struct {
	*regexp.Regexp
	// groups has an element for each group of the pattern.
	groups []group
}

type group struct {
	operator
	variable
}

func compileStrict(parts []part) *strictPattern {
	var p strictPattern
	var source strings.Builder
	for _, part := range parts {
		if part.variables == nil {
			source.WriteString(regexp.QuoteMeta(part.literal))
			continue
		}
		source.WriteString("(?:" + regexp.QuoteMeta(part.first))
		separator := ""
		for _, v := range part.variables {
			g := group{part.operator, v}
			p.groups = append(p.groups, g)
			source.WriteString("(?:" + separator + g.source() + ")?")
			separator = regexp.QuoteMeta(part.separator) + "?"
		}
		source.WriteString(")?")
	}
	p.Regexp = regexp.MustCompile("^" + source.String() + "$")
	return &p
}

// source is the pattern of one variable. Its only group spans all the variable's values.
func (g group) source() string {
	name, value, separator := regexp.QuoteMeta(g.name), g.valueSource(), regexp.QuoteMeta(g.separator)
	// A value is optional after ";" alone, which writes an empty one without "=".
	optional := ""
	if g.first == ";" {
		optional = "?"
	}
	switch {
	case g.named && g.explode:
		pair := name + "(?:=" + value + ")" + optional
		return "(" + pair + "(?:" + separator + pair + ")*)?"
	case g.named:
		return name + "(?:=(" + value + "(?:," + value + ")*))" + optional
	case g.explode:
		return "(" + value + "(?:" + separator + value + ")*?)"
	default:
		return "(" + value + "(?:," + value + ")*?)"
	}
}

func (g group) valueSource() string {
	unit := unreservedUnit
	if g.reserved {
		unit = reservedUnit
	}
	if g.limit == 0 {
		return unit + "*"
	}
	upTo := func(count int) string { return fmt.Sprintf("%s{0,%d}", unit, count) }
	return strings.Repeat(upTo(maxRepeat), g.limit/maxRepeat) + upTo(g.limit%maxRepeat)
}

// values returns nil if uri does not match.
func (p *strictPattern) values(uri string) map[string]string {
	spans := p.FindStringSubmatchIndex(uri)
	if spans == nil {
		return nil
	}
	values := map[string]string{}
	for i, g := range p.groups {
		start, end := spans[2*i+2], spans[2*i+3]
		if start < 0 {
			continue
		}
		list, found := g.list(uri[start:end])
		if !found {
			continue
		}
		key := g.name
		if g.limit > 0 {
			key = fmt.Sprintf("%s:%d", g.name, g.limit)
		}
		value := Unescape(list)
		if earlier, repeated := values[key]; repeated {
			value = earlier + "," + value
		}
		values[key] = value
	}
	return values
}

// list returns the values in the group's span with commas between them, and whether it has any.
func (g group) list(span string) (list string, found bool) {
	switch {
	case g.explode && g.first == "/":
		return strings.ReplaceAll(span, "/", ","), true
	case g.explode && g.named:
		var joined strings.Builder
		for pair := range strings.SplitSeq(span, g.separator) {
			if _, value, hasValue := strings.Cut(pair, "="); hasValue {
				joined.WriteByte(',')
				joined.WriteString(value)
			}
		}
		return strings.CutPrefix(joined.String(), ",")
	default:
		return span, true
	}
}
