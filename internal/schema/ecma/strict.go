package ecma

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	classTokens = regexp.MustCompile(`(?s)` + escapeSyntax + `|.`)
	count       = regexp.MustCompile(`^` + countSyntax + `$`)
	countRange  = regexp.MustCompile(`^\{([0-9]+),([0-9]+)\}`)
	groupName   = regexp.MustCompile(`^\(\?<([\pL_$][\pL0-9_$]*)>$`)
	classEscape = regexp.MustCompile(`^\\(?:[dDsSwW]|[pP]\{(?:(\w+)=)?(\w+)\})$`)
)

// binaryProperties are the commoner of the properties that ECMA-262 takes without a value.
var binaryProperties = strings.Fields(`Any ASCII Assigned Alphabetic Alpha Lowercase Uppercase White_Space Hex_Digit
	ASCII_Hex_Digit ID_Start ID_Continue XID_Start XID_Continue Ideographic Unified_Ideograph Diacritic Dash Math
	Emoji Emoji_Component Emoji_Modifier Emoji_Modifier_Base Emoji_Presentation Extended_Pictographic Regional_Indicator`)

// Strict reports whether JavaScript compiles a pattern in its unicode mode, as
// its validators do. In doubt, as about a rare Unicode property, it says no.
func Strict(source string) bool {
	all := tokens.FindAllString(source, -1)
	groups, ok := groupNames(all)
	// open says of each open group whether a count may follow its end.
	var open []bool
	countable := false
	for _, token := range all {
		switch {
		case count.MatchString(token):
			ok, countable = ok && countable && inOrder(token), false
		case token[0] == '(':
			isLookaround := rewritten[token] != ""
			open, countable = append(open, !isLookaround), false
		case token == ")" && len(open) > 0:
			open, countable = open[:len(open)-1], open[len(open)-1]
		case slices.Contains([]string{"^", "$", "|", `\b`, `\B`}, token):
			countable = false
		default:
			ok, countable = ok && strictAtom(token, groups), true
		}
	}
	return ok && len(open) == 0
}

// groupNames returns the name of each capturing group, or "", and whether the names are valid.
func groupNames(all []string) (names []string, ok bool) {
	for _, token := range all {
		if token == "(" {
			names = append(names, "")
		} else if token[0] == '(' && strings.HasSuffix(token, ">") {
			found := groupName.FindStringSubmatch(token)
			if found == nil || slices.Contains(names, found[1]) {
				return nil, false
			}
			names = append(names, found[1])
		}
	}
	return names, true
}

func inOrder(count string) bool {
	found := countRange.FindStringSubmatch(count)
	if found == nil {
		return true
	}
	least, _ := strconv.ParseFloat(found[1], 64)
	most, _ := strconv.ParseFloat(found[2], 64)
	return least <= most
}

func strictAtom(token string, groups []string) bool {
	if name, ok := strings.CutPrefix(token, `\k<`); ok {
		return name != ">" && slices.Contains(groups, strings.TrimSuffix(name, ">"))
	}
	if number, err := strconv.Atoi(token[1:]); err == nil && token[0] == '\\' && token[1] != '0' {
		return number <= len(groups)
	}
	if len(token) > 1 && token[0] == '[' {
		return strictClass(strings.TrimPrefix(token[1:len(token)-1], "^"))
	}
	_, isChar := character(token)
	return isChar && !slices.Contains([]string{"[", "]", "{", "}", ")"}, token) || strictClassEscape(token)
}

func strictClass(body string) bool {
	for rest := classTokens.FindAllString(body, -1); len(rest) > 0; rest = rest[1:] {
		low, isChar := classCharacter(rest[0])
		if len(rest) > 2 && rest[1] == "-" {
			if high, ok := classCharacter(rest[2]); !isChar || !ok || low > high {
				return false
			}
			rest = rest[2:]
		} else if !isChar && !strictClassEscape(rest[0]) {
			return false
		}
	}
	return true
}

func classCharacter(token string) (rune, bool) {
	switch token {
	case `\-`:
		return '-', true
	case `\b`:
		return '\b', true
	case "]":
		return 0, false
	default:
		return character(token)
	}
}

// character reads a token that stands for one character.
func character(token string) (rune, bool) {
	escaped, isEscape := strings.CutPrefix(token, `\`)
	if !isEscape {
		char, _ := utf8.DecodeRuneInString(token)
		return char, true
	}
	if at := strings.Index(`^$\.*+?()[]{}|/0fnrtv`, escaped); len(escaped) == 1 && at >= 0 {
		return rune("^$\\.*+?()[]{}|/\x00\f\n\r\t\v"[at]), true
	}
	if digits, ok := strings.CutPrefix(escaped, "x"); ok {
		char, err := strconv.ParseUint(digits, 16, 8)
		return rune(char), err == nil
	}
	return codePoint(token)
}

func strictClassEscape(token string) bool {
	found := classEscape.FindStringSubmatch(token)
	if found == nil {
		return false
	}
	name := found[2]
	isCategory := unicode.Categories[name] != nil || unicode.CategoryAliases[name] != ""
	switch found[1] {
	case "":
		return name == "" || isCategory || slices.Contains(binaryProperties, name)
	case "General_Category", "gc":
		return isCategory
	case "Script", "sc", "Script_Extensions", "scx":
		return unicode.Scripts[name] != nil
	default:
		return false
	}
}
