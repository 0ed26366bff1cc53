package schema

import (
	"bytes"
	"fmt"
	"math/big"
	"unicode/utf8"
)

var ten = big.NewInt(10)

func (r *run) checkText(t *textRule, v value) verdict {
	text, result := r.text(v), yes
	if t.length != anyCount {
		result = r.checkCount(v, "Length", countRunes(text), t.length)
	}
	if t.pattern == nil || !r.goesOn(result) {
		return result
	}
	// Reporting a problem may have overwritten the text.
	matches := r.matches(t.pattern, r.text(v))
	if matches == no && r.problem(v, false) {
		r.say("%s does not match pattern %s", r.show(v), quote([]byte(t.pattern.source)))
	}
	return min(result, matches)
}

// countRunes is [utf8.RuneCount] for valid text, without the copy that it makes of all but ASCII.
func countRunes(text []byte) (count int) {
	for _, char := range text {
		if utf8.RuneStart(char) {
			count++
		}
	}
	return count
}

// matches ends the run if the match is given up, which must never be taken for a mismatch.
func (r *run) matches(p *pattern, text []byte) verdict {
	if p.compiled == nil {
		return maybe
	}
	matched, err := r.matcher.Match(p.compiled, text)
	if err != nil && r.err == nil {
		r.stop(fmt.Errorf("%w against the pattern %s within the limit on work, so it is not known to be wrong. "+
			"Send shorter text", ErrUnchecked, quote([]byte(p.source))))
	}
	if matched {
		return yes
	}
	return no
}

// decimal returns a number. Its digits are overwritten by the next call.
func (r *run) decimal(v value) decimal {
	r.spend(1 + (v.end-v.at)/bytesPerStep)
	d := parseDecimal(r.bytes(v), r.digits[:0])
	r.digits = d.digits
	return d
}

func (r *run) isInteger(v value) bool {
	return !bytes.ContainsFunc(r.bytes(v), func(char rune) bool { return char == '.' || char > '9' }) ||
		r.decimal(v).exponent >= 0
}

func (r *run) checkNumber(n *numberRule, v value) verdict {
	got, result := r.decimal(v), yes
	for i := range n.bounds {
		b := &n.bounds[i]
		if side := got.compare(b.limit); side == -b.side || side == 0 && b.exclusive {
			if result = no; r.problem(v, false) {
				r.say("%s: got %s, want %s", b.keyword, r.show(v), b.limit)
			}
		}
	}
	if n.multiple != nil && !r.isMultiple(got, n) {
		if result = no; r.problem(v, false) {
			r.say("multipleOf: got %s, want %s", r.show(v), *n.multiple)
		}
	}
	return result
}

// isMultiple divides digit by digit, in numbers that it reuses, so that it allocates nothing.
func (r *run) isMultiple(d decimal, n *numberRule) bool {
	zeros := d.exponent - n.multiple.exponent
	if len(d.digits) == 0 || zeros < 0 {
		return len(d.digits) == 0
	}
	// Zeros bring only the factors 2 and 5, and the divisor has fewer of each than it has bits.
	length := len(d.digits) + min(zeros, n.divisor.BitLen())
	r.spend(4 * length * len(n.divisor.Bits()))
	r.rest.SetUint64(0)
	for i := range length {
		r.product.Mul(&r.rest, ten)
		if i < len(d.digits) {
			r.product.Add(&r.product, r.small.SetUint64(uint64(d.digits[i]-'0')))
		}
		r.small.QuoRem(&r.product, n.divisor, &r.rest)
	}
	return r.rest.Sign() == 0
}
