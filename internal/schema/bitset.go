package schema

// bitset is a set of small numbers.
type bitset []uint64

// words returns the length of a bitset for the numbers below size.
func words(size int) int { return (size + 63) / 64 }

func (b bitset) add(n int)      { b[n>>6] |= 1 << (n & 63) }
func (b bitset) has(n int) bool { return b[n>>6]&(1<<(n&63)) != 0 }

func (b bitset) fill() {
	for i := range b {
		b[i] = ^uint64(0)
	}
}

// borrow returns an empty set for the numbers below size. Sets are given back in reverse order.
func (r *run) borrow(size int) bitset {
	from := len(r.borrowed)
	to := from + words(size)
	if to > cap(r.borrowed) {
		// The sets that are out keep the old memory.
		r.borrowed = make(bitset, from, 2*to)
	}
	r.borrowed = r.borrowed[:to]
	clear(r.borrowed[from:])
	return r.borrowed[from:]
}

func (r *run) giveBack(set bitset) { r.borrowed = r.borrowed[:len(r.borrowed)-len(set)] }

// zeroed returns size zeros, in the memory of old if they fit there.
func zeroed[Slice ~[]E, E any](old Slice, size int) Slice {
	if size > cap(old) {
		return make(Slice, size)
	}
	clear(old[:size])
	return old[:size]
}
