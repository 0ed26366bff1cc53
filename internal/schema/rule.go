package schema

import (
	"math/big"
	"strings"
	"sync/atomic"

	"github.com/mcpfront/mcpfront/internal/schema/ecma"
)

// rule is one compiled schema or subschema, the same for every dialect. A nil
// rule allows everything, and a nil part of one demands nothing.
type rule struct {
	// never marks the schema false.
	never bool
	// shared marks a rule that may be applied to one value more than once.
	shared bool
	// types is zero for any type.
	types typeSet
	// choices are const and enum.
	choices []choice

	number *numberRule
	text   *textRule
	object *objectRule
	array  *arrayRule
	logic  *logicRule

	spelling *Spelling
}

// choice is a list of allowed values.
type choice struct {
	types typeSet
	// texts are the strings, in order, and others the remaining values.
	texts  []string
	others map[fingerprint]bool
	// wanted is the message for any other value.
	wanted string
}

// span is the least and the most that a count may be.
type span struct{ least, most int }

type numberRule struct {
	bounds []bound
	// multiple is nil without multipleOf. Divisor is its digits as a whole number.
	multiple *decimal
	divisor  *big.Int
}

// bound is a minimum or a maximum.
type bound struct {
	keyword string
	limit   decimal
	// side is 1 if values must lie above the limit, and -1 if below.
	side      int
	exclusive bool
}

type textRule struct {
	length  span
	pattern *pattern
}

type pattern struct {
	source string
	// compiled is nil for a pattern that cannot be compiled.
	compiled *ecma.Pattern
}

type objectRule struct {
	size span
	// fields has each name that the rule declares or asks about.
	fields   map[string]field
	patterns []patternField
	// others is additionalProperties, and closed says that it is false.
	others *rule
	closed bool
	// nests says that a declared member may be an object or an array.
	nests bool
	// folded keeps what [objectRule.byFold] has made.
	folded atomic.Pointer[map[string]string]
	names  *rule
	// watched are the names whose presence matters. Required and dependencies hold indexes into it.
	watched      []string
	required     []int
	dependencies []dependency
}

type field struct {
	// rule is nil unless the name is under properties.
	rule *rule
	// watch is the name's index in watched, plus one.
	watch int
}

type patternField struct {
	pattern *pattern
	rule    *rule
}

// dependency is what applies to an object that has the watched name on.
type dependency struct {
	on       int
	required []int
	rule     *rule
}

type arrayRule struct {
	size   span
	unique bool
	// first are for the first items, and rest for all after them.
	first    []*rule
	rest     *rule
	contains *rule
	matches  span
	// containsEvaluates says that an item that fits contains counts as evaluated, as it does since 2020-12.
	containsEvaluates bool
}

// logicRule has the keywords that apply other rules to the same value.
type logicRule struct {
	// all has allOf and the targets of references.
	all, anyOf, oneOf          []*rule
	not, when, then, otherwise *rule
	// leftMembers and leftItems are unevaluatedProperties and unevaluatedItems.
	leftMembers, leftItems *rule
}

// typeSet is a set of JSON Schema's types.
type typeSet uint8

const (
	typeNull typeSet = 1 << iota
	typeBoolean
	typeNumber
	typeInteger
	typeString
	typeArray
	typeObject

	containers = typeArray | typeObject
)

// typeNames is in the order of the bits of a typeSet.
var typeNames = []string{"null", "boolean", "number", "integer", "string", "array", "object"}

// typeOf returns the type of the value that starts with a character. It is never typeInteger.
func typeOf(first byte) typeSet {
	switch first {
	case '{':
		return typeObject
	case '[':
		return typeArray
	case '"':
		return typeString
	case 't', 'f':
		return typeBoolean
	case 'n':
		return typeNull
	default:
		return typeNumber
	}
}

func (t typeSet) String() string {
	var names []string
	for i, name := range typeNames {
		if t&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}
