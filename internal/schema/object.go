package schema

import "strings"

func (r *run) checkObject(o *objectRule, v value) verdict {
	result := yes
	if o.size != anyCount {
		result = r.checkCount(v, "Properties", r.count(v), o.size)
	}
	present := r.borrow(len(o.watched))
	var unknown []string
	c := r.enter(v)
	for r.goesOn(result) && r.next(&c) {
		f := o.fields[string(r.text(c.name))]
		if f.watch > 0 {
			present.add(f.watch - 1)
		}
		fits, isUnknown := r.checkMember(o, f, &c)
		result = min(result, fits)
		if isUnknown && r.wantsWords() && len(unknown) < maxProblems {
			unknown = append(unknown, r.show(c.name))
		} else if isUnknown {
			r.problem(v, false)
		}
	}
	if unknown != nil {
		r.problem(v, false)
		r.say("additional properties %s not allowed", strings.Join(unknown, ", "))
	}
	// Which names are missing is known only if the loop has seen them all.
	if r.goesOn(result) {
		result = min(result, r.checkPresence(o, v, present))
	}
	r.giveBack(present)
	return result
}

// checkMember checks the member at a cursor, whose field is f. It leaves it to
// the caller to report a name that a closed object does not have.
func (r *run) checkMember(o *objectRule, f field, c *cursor) (result verdict, isUnknown bool) {
	c.declared = f.rule != nil
	if c.declared && o.names == nil && o.patterns == nil {
		return r.checkInside(f.rule, c), false
	}
	result = r.try(o.names, c.name)
	if result == no && r.problem(value{}, false) {
		r.say("invalid propertyName %s", r.show(c.name))
	}
	declared := no
	if f.rule != nil {
		declared, result = yes, min(result, r.checkInside(f.rule, c))
	}
	for _, p := range o.patterns {
		matches := r.matches(p.pattern, r.text(c.name))
		declared, result = max(declared, matches), min(result, r.checkIf(matches, p.rule, c))
	}
	if o.closed && declared == no {
		return no, true
	}
	return min(result, r.checkIf(declared.opposite(), o.others, c)), false
}

// checkIf applies a rule to the value at a cursor, as far as it is known to apply.
func (r *run) checkIf(applies verdict, s *rule, c *cursor) verdict {
	switch applies {
	case yes:
		return r.checkInside(s, c)
	case maybe:
		return max(maybe, r.try(s, c.value))
	default:
		return yes
	}
}

// checkPresence applies the keywords that depend on which names an object has.
func (r *run) checkPresence(o *objectRule, v value, present bitset) verdict {
	result := yes
	if missing := r.countMissing(o.required, present); missing > 0 {
		if result = no; r.problem(v, false) {
			noun := "properties"
			if missing == 1 {
				noun = "property"
			}
			r.say("missing %s %s", noun, o.listMissing(o.required, present))
		}
	}
	for _, d := range o.dependencies {
		if !r.spend(1) || !r.goesOn(result) || !present.has(d.on) {
			continue
		}
		if r.countMissing(d.required, present) > 0 {
			if result = no; r.problem(v, false) {
				cause := quote([]byte(o.watched[d.on]))
				r.say("properties %s required, if %s exists", o.listMissing(d.required, present), cause)
			}
		}
		result = min(result, r.check(d.rule, v))
	}
	return result
}

func (r *run) countMissing(required []int, present bitset) (missing int) {
	r.spend(len(required) / bytesPerStep)
	for _, index := range required {
		if !present.has(index) {
			missing++
		}
	}
	return missing
}

func (o *objectRule) listMissing(required []int, present bitset) string {
	var names []string
	for _, index := range required {
		if !present.has(index) {
			names = append(names, quote([]byte(o.watched[index])))
		}
	}
	return strings.Join(names, ", ")
}
