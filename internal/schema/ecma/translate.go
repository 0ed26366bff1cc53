package ecma

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

const (
	escapeSyntax = `\\(?:u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})|u[[:xdigit:]]{4}|x[[:xdigit:]]{2}` +
		`|[upP]\{[^}]*\}|c[A-Za-z]|k<[^>]*>|Q.*?\\E|[0-9]+|.)`
	// The first form, as in [^]], is from other languages. ECMA-262 would end that class at its first "]".
	classSyntax = `\[\^?\](?:\\.|[^\[\]\\])*\]|\[(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\]`
	groupSyntax = `\(\?(?:[:=!]|<[=!]|P?<[^>]*>)`
	countSyntax = `(?:[*+?]|\{[0-9]+(?:,[0-9]*)?\})\??`

	// spaces and nonSpaces are ECMA-262's \s and \S, for use inside a class. Each
	// starts and ends with a class escape, so that a "-" beside it makes no range.
	spaces    = `\s\v\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}\s`
	nonSpaces = `\d\x00-\x08\x0e-\x1f!-\x{9f}\x{a1}-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
		`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}\d`
)

var (
	// tokens splits a pattern into escapes, classes, openings of groups, counts and single characters.
	tokens  = regexp.MustCompile(`(?s)` + escapeSyntax + `|` + classSyntax + `|` + groupSyntax + `|` + countSyntax + `|.`)
	escapes = regexp.MustCompile(`(?s)` + escapeSyntax)
	// dotAll finds the flag that lets a dot match the end of a line.
	dotAll   = regexp.MustCompile(`\(\?[imU]*s`)
	property = regexp.MustCompile(`^(\\[pP]\{)(?:General_Category|gc|Script|sc)=`)
)

// rewritten has the tokens that Go's syntax lacks or reads otherwise. A
// lookaround becomes a named group, which [compileProgram] takes out again.
var rewritten = map[string]string{
	`(?=`:  `(?P<` + ahead + `>`,
	`(?!`:  `(?P<` + notAhead + `>`,
	`(?<=`: `(?P<` + behind + `>`,
	`(?<!`: `(?P<` + notBehind + `>`,
	`\s`:   `[` + spaces + `]`,
	`\S`:   `[^` + spaces + `]`,
	`[]`:   `[^\x00-\x{10ffff}]`,
	`[^]`:  `(?s:.)`,
}

// translate writes a pattern in Go's syntax.
func translate(source string) string {
	dotIsAll := dotAll.MatchString(source)
	return tokens.ReplaceAllStringFunc(source, func(token string) string {
		switch {
		case rewritten[token] != "":
			return rewritten[token]
		case token == "." && !dotIsAll:
			return `[^\n\r\x{2028}\x{2029}]`
		case token[0] == '[':
			return escapes.ReplaceAllStringFunc(token, translateInClass)
		case token[0] == '(' && strings.HasSuffix(token, ">"):
			return "(?:" // The group's own name must not be taken for a lookaround's.
		default:
			return translateEscape(token)
		}
	})
}

func translateInClass(escape string) string {
	switch escape {
	case `\s`:
		return spaces
	case `\S`:
		return nonSpaces
	case `\b`:
		return `\x08`
	default:
		return translateEscape(escape)
	}
}

func translateEscape(token string) string {
	if char, ok := codePoint(token); ok {
		return fmt.Sprintf(`\x{%x}`, char)
	}
	return bareProperty(token)
}

// codePoint reads the escapes \cX, \uXXXX and \u{X}, and a surrogate pair.
func codePoint(token string) (rune, bool) {
	if len(token) == len(`\cX`) && strings.HasPrefix(token, `\c`) {
		return rune(token[2] % 32), true
	}
	digits, isUnicode := strings.CutPrefix(token, `\u`)
	first, second, isPair := strings.Cut(strings.Trim(digits, "{}"), `\u`)
	char, err := strconv.ParseUint(first, 16, 31)
	if isPair {
		low, _ := strconv.ParseUint(second, 16, 16) // The syntax of a token allows only digits here.
		char = uint64(utf16.DecodeRune(rune(char), rune(low)))
	}
	return rune(char), isUnicode && err == nil && char <= unicode.MaxRune
}

// bareProperty turns \p{Script=Han} into \p{Han}, which both engines know.
func bareProperty(token string) string { return property.ReplaceAllString(token, "$1") }
