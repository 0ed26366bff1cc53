package uritemplate

import (
	"strconv"
	"strings"
)

// reserved are the characters that have a meaning in a URI, by RFC 3986.
const reserved = ":/?#[]@!$&'()*+,;="

func isUnreserved(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0
}

// escape writes text with all but the unreserved characters and those in keep
// percent-encoded. In a text that is partly encoded, escapes are not encoded again.
func escape(out *strings.Builder, text, keep string, partlyEncoded bool) {
	const digits = "0123456789ABCDEF"
	for i := 0; i < len(text); i++ {
		c, kept := text[i], strings.IndexByte(keep, text[i]) >= 0
		if decoded, found := escapeAt(text, i); found && partlyEncoded {
			c, i = decoded, i+2
		}
		if kept || isUnreserved(c) {
			out.WriteByte(c)
		} else {
			out.Write([]byte{'%', digits[c>>4], digits[c&15]})
		}
	}
}

// Unescape decodes the percent-encoding of text, and leaves a stray "%" as it is.
func Unescape(text string) string {
	if !strings.Contains(text, "%") {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if decoded, found := escapeAt(text, i); found {
			c, i = decoded, i+2
		}
		out.WriteByte(c)
	}
	return out.String()
}

// escapeAt decodes the escape that starts at text[i], if one does.
func escapeAt(text string, i int) (decoded byte, found bool) {
	if text[i] != '%' || i+2 >= len(text) || !isHex(text[i+1]) || !isHex(text[i+2]) {
		return 0, false
	}
	value, _ := strconv.ParseUint(text[i+1:i+3], 16, 8) // Both are digits.
	return byte(value), true
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }
