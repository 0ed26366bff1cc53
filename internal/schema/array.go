package schema

func (r *run) checkArray(a *arrayRule, v value) verdict {
	result, count := yes, 0
	if a.size != anyCount || a.unique {
		count = r.count(v)
		result = r.checkCount(v, "Items", count, a.size)
	}
	if a.unique && count > 1 && r.goesOn(result) {
		result = min(result, r.checkUnique(v, count))
	}
	for c := r.enter(v); r.goesOn(result) && r.next(&c); {
		item := a.item(c.index)
		if item == nil {
			break
		}
		result = min(result, r.checkInside(item, &c))
	}
	if a.contains != nil && r.goesOn(result) {
		result = min(result, r.checkContains(a, v))
	}
	return result
}

// item returns the rule for the item at an index, or nil.
func (a *arrayRule) item(index int) *rule {
	if index < len(a.first) {
		return a.first[index]
	}
	return a.rest
}

func (r *run) checkUnique(v value, count int) verdict {
	first, again, found := r.firstRepeat(v, count)
	if !found {
		return yes
	}
	if r.problem(v, false) {
		r.say("items at %d and %d are equal", r.seek(v, first.at).index, r.seek(v, again.at).index)
	}
	return no
}

func (r *run) checkContains(a *arrayRule, v value) verdict {
	// The number of items that match lies between sure and possible.
	sure, possible := 0, 0
	for c := r.enter(v); r.next(&c); {
		switch r.try(a.contains, c.value) {
		case yes:
			sure, possible = sure+1, possible+1
		case maybe:
			possible++
		}
		if sure >= a.matches.least && a.matches.most == anyCount.most {
			return yes
		}
	}
	switch {
	case sure > a.matches.most:
		if r.problem(v, false) {
			r.say("max %d items required to match contains schema, but matched %d items", a.matches.most, sure)
		}
		return no
	case possible < a.matches.least:
		r.reportContains(a, v, possible)
		return no
	case sure < a.matches.least || possible > a.matches.most:
		return maybe
	default:
		return yes
	}
}

// reportContains also reports why the items do not match. None of these
// problems is firm, since unquoting any of the items may be enough.
func (r *run) reportContains(a *arrayRule, v value, matched int) {
	firm := r.firm
	if r.problem(v, false) {
		r.say("min %d items required to match contains schema, but matched %d items", a.matches.least, matched)
	}
	r.firm = firm
	for c := r.enter(v); r.goesOn(no) && r.next(&c); r.firm = firm {
		r.checkInside(a.contains, &c)
	}
}
