// Package jsonfix mends JSON that JavaScript writes and strict readers refuse.
package jsonfix

import (
	"bytes"
	"encoding/hex"
	"unicode"
	"unicode/utf16"
)

// escapeSize is the length of an escape such as \ud83d.
const escapeSize = len(`\u0000`)

// Surrogates replaces each escape of half a surrogate pair, which is left when
// a program cuts a string inside an emoji, with the escape of U+FFFD.
//
// It rewrites data in place and returns it, so the caller must own data. It
// allocates nothing, and writes nothing if there is nothing to mend. Data need
// not be valid JSON.
func Surrogates(data []byte) []byte {
	for rest := data; ; {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 || len(rest)-at < escapeSize {
			return data
		}
		rest = rest[at:]
		switch first := codeUnit(rest); {
		case !utf16.IsSurrogate(first):
			rest = rest[2:] // The escaped character may itself be a backslash.
		case utf16.DecodeRune(first, codeUnit(rest[escapeSize:])) != unicode.ReplacementChar:
			rest = rest[2*escapeSize:]
		default:
			rest = rest[copy(rest, `\ufffd`):]
		}
	}
}

// codeUnit returns the value of the \u escape that text starts with, or zero.
func codeUnit(text []byte) rune {
	if len(text) < escapeSize || text[0] != '\\' || text[1] != 'u' {
		return 0
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], text[2:escapeSize]); err != nil {
		return 0
	}
	return rune(unit[0])<<8 | rune(unit[1])
}
