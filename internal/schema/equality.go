package schema

import "hash/maphash"

// fingerprint stands for a value when values are compared. It is the same for
// 1 and 1.0, and for any order of an object's members. It has 128 bits under
// seeds that no caller knows, so unequal values do not share one in practice.
type fingerprint [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func hashBytes(data []byte) fingerprint {
	return fingerprint{maphash.Bytes(seeds[0], data), maphash.Bytes(seeds[1], data)}
}

// then returns the fingerprint of f followed by next.
func (f fingerprint) then(next fingerprint) fingerprint {
	both := [2]fingerprint{f, next}
	return fingerprint{maphash.Comparable(seeds[0], both), maphash.Comparable(seeds[1], both)}
}

func (r *run) fingerprint(v value) fingerprint {
	r.spend(2)
	switch kind := r.typeOf(v); kind {
	case typeString:
		return hashBytes(r.text(v))
	case typeNumber:
		d := r.decimal(v)
		return hashBytes(d.digits).then(fingerprint{uint64(d.sign), uint64(d.exponent)})
	case typeObject, typeArray:
		return r.fingerprintInside(v)
	default:
		return fingerprint{uint64(kind), uint64(r.data[v.at])}
	}
}

// fingerprintInside keeps costly results, so that unique arrays inside each other are not read once for each level.
func (r *run) fingerprintInside(v value) fingerprint {
	if known, ok := r.prints[v.at]; ok {
		return known
	}
	before := r.unsaved()
	var all fingerprint
	for c := r.enter(v); r.next(&c); {
		if c.inObject {
			member := r.fingerprint(c.name).then(r.fingerprint(c.value))
			all = fingerprint{all[0] + member[0], all[1] + member[1]}
		} else {
			all = all.then(r.fingerprint(c.value))
		}
	}
	all = all.then(fingerprint{uint64(r.typeOf(v))})
	if cost := r.unsaved() - before; cost >= 8*worthKeeping {
		if r.prints == nil {
			r.prints = map[int]fingerprint{}
		}
		r.prints[v.at] = all
		r.saved += cost
	}
	return all
}

// nameFilter proves cheaply of most small objects that they repeat no name.
type nameFilter struct {
	seen      [4]uint64
	mayRepeat bool
}

func (f *nameFilter) add(name []byte) {
	sign := byte(len(name))
	if len(name) > 0 {
		sign += 7*name[0] + 29*name[len(name)/2] + 101*name[len(name)-1]
	}
	seen := bitset(f.seen[:])
	f.mayRepeat = f.mayRepeat || seen.has(int(sign))
	seen.add(int(sign))
}

// firstRepeat finds two equal names in an object, or two equal items in an array, of count entries.
func (r *run) firstRepeat(v value, count int) (first, again value, found bool) {
	// Fewer than 65,536 different entries are shorter than six bytes with their
	// comma, so a longer list of short ones has a repeat before the table fills.
	room := min(count, (v.end-v.at)/6+1<<16)
	// A slot holds the upper half of an entry's hash and its offset, which is never zero.
	r.table = zeroed(r.table, room+room/4+1)
	const offsetBits = 1<<32 - 1
	for c := r.enter(v); r.next(&c); {
		var hash uint64
		if again = c.value; c.inObject {
			again, hash = c.name, maphash.Bytes(seeds[0], r.text(c.name))
		} else {
			hash = r.fingerprint(again)[0]
		}
		slot := int(hash & offsetBits * uint64(len(r.table)) >> 32)
		for r.table[slot] != 0 {
			if held := r.table[slot]; held>>32 == hash>>32 {
				at := int(held & offsetBits)
				if first = (value{at, r.end(at)}); r.fingerprint(first) == r.fingerprint(again) {
					return first, again, true
				}
			}
			if slot++; slot == len(r.table) {
				slot = 0
			}
		}
		r.table[slot] = hash&^offsetBits | uint64(again.at)
	}
	return value{}, value{}, false
}
