package schema

import (
	"bytes"
	"cmp"
	"math/big"
	"strings"
)

// maxDigits bounds a number's length and exponent. Many backends compute with
// exact numbers, as the library does with a schema's, so 1e999999 would cost them dearly.
const maxDigits = 400

// decimal is an exact number: sign × digits × 10^exponent. Its digits neither
// start nor end with 0, so equal numbers have equal fields. Zero has no digits.
type decimal struct {
	sign     int
	digits   []byte
	exponent int
}

// parseDecimal reads a number, and appends its digits to the empty slice room.
func parseDecimal(number, room []byte) decimal {
	mantissa, exponent := cutExponent(number)
	d, inFraction := decimal{sign: 1, digits: room, exponent: exponent}, false
	for _, char := range mantissa {
		switch {
		case char == '-':
			d.sign = -1
		case char == '.':
			inFraction = true
			continue
		case char != '0' || len(d.digits) > 0:
			d.digits = append(d.digits, char)
		}
		if inFraction {
			d.exponent--
		}
	}
	for len(d.digits) > 0 && d.digits[len(d.digits)-1] == '0' {
		d.digits, d.exponent = d.digits[:len(d.digits)-1], d.exponent+1
	}
	if len(d.digits) == 0 {
		d.sign, d.exponent = 0, 0
	}
	return d
}

// cutExponent splits a number at its "e". An exponent far beyond maxDigits is returned as a smaller one beyond it.
func cutExponent(number []byte) (mantissa []byte, exponent int) {
	for at, char := range number {
		if char != 'e' && char != 'E' {
			continue
		}
		for _, digit := range bytes.TrimLeft(number[at+1:], "+-") {
			exponent = min(10*exponent+int(digit-'0'), 10*maxDigits)
		}
		if number[at+1] == '-' {
			exponent = -exponent
		}
		return number[:at], exponent
	}
	return number, 0
}

func tooLong(number []byte) bool {
	_, exponent := cutExponent(number)
	return len(number) > maxDigits || exponent > maxDigits || exponent < -maxDigits
}

// exactly converts a number of a schema, which has a finite number of decimals.
func exactly(number *big.Rat) decimal {
	decimals, _ := number.FloatPrec()
	return parseDecimal([]byte(number.FloatString(decimals)), nil)
}

func (d decimal) compare(other decimal) int {
	if d.sign != other.sign {
		return cmp.Compare(d.sign, other.sign)
	}
	if order := cmp.Compare(len(d.digits)+d.exponent, len(other.digits)+other.exponent); order != 0 {
		return d.sign * order
	}
	return d.sign * bytes.Compare(d.digits, other.digits)
}

// String writes plain digits, never an exponent.
func (d decimal) String() string {
	text := string(d.digits) + strings.Repeat("0", max(d.exponent, 0))
	if d.exponent < 0 {
		text = strings.Repeat("0", max(1-d.exponent-len(text), 0)) + text
		text = text[:len(text)+d.exponent] + "." + text[len(text)+d.exponent:]
	}
	if d.sign < 0 {
		return "-" + text
	}
	return cmp.Or(text, "0")
}
