package wire

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

const (
	hexDigits = "0123456789abcdef"
	// ones repeats a byte through a word.
	ones = 0x0101010101010101
)

// shortEscapes holds the letter that follows the backslash, where JSON has one.
var shortEscapes = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}

// appendEscaped appends the inside of a JSON string. Invalid UTF-8 becomes
// U+FFFD. It takes plain text eight bytes at a time, since this loop is most of
// the cost of a large result.
func appendEscaped(out []byte, s string) []byte {
	// The text is checked at its first rune beyond ASCII. If it is valid, such runes are plain too.
	var checked, valid bool
	for len(s) > 0 {
		for len(s) >= 8 {
			word := binary.LittleEndian.Uint64([]byte(s[:8]))
			out = binary.LittleEndian.AppendUint64(out, word)
			special := asciiStops(word) | word
			if valid {
				special = special&^word | separatorStarts(word)
			}
			if special &= ones * 0x80; special != 0 {
				plain := bits.TrailingZeros64(special) / 8
				out, s = out[:len(out)-8+plain], s[plain:]
				break
			}
			s = s[8:]
		}
		if len(s) == 0 {
			break
		}
		if valid && !utf8.RuneStart(s[0]) {
			// The last word ended inside a rune.
			out, s = append(out, s[0]), s[1:]
			continue
		}
		r, size := rune(s[0]), 1
		if r >= utf8.RuneSelf {
			if !checked {
				checked, valid = true, utf8.ValidString(s)
			}
			r, size = utf8.DecodeRuneInString(s)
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

// asciiStops sets the high bit of the first byte that is a control, a quote or a
// backslash, and of no ASCII byte before it.
func asciiStops(word uint64) uint64 {
	return (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)
}

// separatorStarts sets the high bit of the first byte that is 0xC2 or 0xE2, and of no byte before it.
func separatorStarts(word uint64) uint64 {
	lead := (word | ones*0x20) ^ ones*0xE2
	return (lead - ones) &^ lead
}

// inString holds, for each byte of valid JSON, the one or two bytes that stand for it in a string.
var inString = func() (table [256]struct{ bytes, size uint16 }) {
	for c := range table {
		if table[c].bytes, table[c].size = uint16(c), 1; c < utf8.RuneSelf && shortEscapes[c] != 0 {
			table[c].bytes, table[c].size = '\\'|uint16(shortEscapes[c])<<8, 2
		}
	}
	return table
}()

// appendEscapedJSON is [appendEscaped] for valid JSON, but leaves Unicode's line separators as they are. JSON
// has a quote every few bytes, so a loop without branches is twice as fast on it.
func appendEscapedJSON(out, value []byte) []byte {
	end := len(out)
	out = slices.Grow(out, 2*len(value))[:end+2*len(value)]
	for _, c := range value {
		binary.LittleEndian.PutUint16(out[end:], inString[c].bytes)
		end += int(inString[c].size)
	}
	return out[:end]
}
