package wire

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

const hexDigits = "0123456789abcdef"

// shortEscapes holds the letter that follows the backslash, where JSON has one.
var shortEscapes = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// appendEscaped appends the inside of a JSON string. Invalid UTF-8 becomes
// U+FFFD. It takes plain text eight bytes at a time, since this loop is most of
// the cost of a large result.
func appendEscaped[T string | []byte](out []byte, s T) []byte {
	for len(s) > 0 {
		for len(s) >= 8 {
			word := binary.LittleEndian.Uint64([]byte(s[:8]))
			out = binary.LittleEndian.AppendUint64(out, word)
			if special := specialBytes(word); special != 0 {
				plain := bits.TrailingZeros64(special) / 8
				out, s = out[:len(out)-8+plain], s[plain:]
				break
			}
			s = s[8:]
		}
		if len(s) == 0 {
			break
		}
		r, size := rune(s[0]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(string(s[:min(len(s), utf8.UTFMax)]))
		}
		switch s = s[size:]; {
		case r < utf8.RuneSelf && shortEscapes[r] != 0:
			out = append(out, '\\', shortEscapes[r])
		case r < ' ' || r == '\u0085' || r == '\u2028' || r == '\u2029':
			out = append(out, '\\', 'u', hexDigits[r>>12], hexDigits[r>>8&15], hexDigits[r>>4&15], hexDigits[r&15])
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return out
}

// specialBytes sets the high bit of the first byte that is a control, a quote, a
// backslash or not ASCII, and of no byte before it.
func specialBytes(word uint64) uint64 {
	const ones = 0x0101010101010101
	return (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & (ones * 0x80)
}
