package search

import (
	"hash/maphash"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxWord is the length in bytes beyond which a word is taken for data, such as a key, and is not stemmed.
const maxWord = 48

// word is a piece of a text, in lower case.
type word struct {
	text string
	// glued says that nothing but a change of case or of script divides it from the word before.
	glued bool
	// ideographic marks one or two characters of a script that puts no spaces between words.
	ideographic bool
}

type class uint8

const (
	separator class = iota
	lower
	upper
	digit
	ideograph
)

// unspaced are the scripts whose words cannot be told by spaces. Korean has spaces, but writes a word's endings without one.
var unspaced = []*unicode.RangeTable{unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai}

func classOf(r rune) class {
	switch {
	case r >= utf8.RuneSelf && (r == 'ー' || unicode.In(r, unspaced...)):
		return ideograph
	case unicode.IsUpper(r):
		return upper
	case unicode.IsLetter(r) || unicode.IsMark(r):
		return lower
	case unicode.IsDigit(r):
		return digit
	}
	return separator
}

// words splits a text at punctuation, within camel case, and between letters and digits.
// Of Chinese and Japanese it yields each character, and each pair of neighbours.
func words(text string) iter.Seq[word] {
	return func(yield func(word) bool) {
		// This gives full-width letters and half-width kana their usual forms.
		text, glued := norm.NFKC.String(text), false
		for text != "" {
			first, size := utf8.DecodeRuneInString(text)
			more := true
			switch kind := classOf(first); kind {
			case separator:
				glued = false
			case ideograph:
				more, glued = yield(word{text: text[:size], ideographic: true}), false
				if second, n := utf8.DecodeRuneInString(text[size:]); more && classOf(second) == ideograph {
					more = yield(word{text: text[:size+n], ideographic: true})
				}
			default:
				size = wordEnd(text, kind)
				more, glued = yield(word{text: withoutAccents(strings.ToLower(text[:size])), glued: glued}), true
			}
			if text = text[size:]; !more {
				return
			}
		}
	}
}

// wordEnd returns the length of the first word of a text that starts with a letter or a digit of this class.
func wordEnd(text string, before class) int {
	last := 0
	for at, r := range text {
		kind := classOf(r)
		switch {
		case kind == before:
		case before != upper || kind != lower:
			return at
		case last > 0 && !isPlural(text[at:]):
			// The last capital of "HTTPServer" starts the next word.
			return last
		}
		before, last = kind, at
	}
	return len(text)
}

// isPlural reports whether the rest of a text starts with the lone "s" of a word such as "URLs".
func isPlural(rest string) bool {
	next, _ := utf8.DecodeRuneInString(rest[1:])
	return rest[0] == 's' && classOf(next) != lower
}

func withoutAccents(text string) string {
	return strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(text))
}

// term is the hash of a word's stem.
type term uint64

var seed = maphash.MakeSeed()

// stemmer remembers the terms of the words that it has seen, since an API repeats few words very often.
type stemmer map[string]term

func (s stemmer) term(text string) term {
	found, known := s[text]
	if !known {
		stem := text
		if len(text) <= maxWord {
			env := snowballstem.NewEnv(text)
			english.Stem(env)
			stem = env.Current()
		}
		found = term(maphash.String(seed, stem))
		s[text] = found
	}
	return found
}
