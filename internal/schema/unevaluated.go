package schema

import "slices"

// checkUnevaluated applies unevaluatedProperties or unevaluatedItems. It finds
// what the other keywords have evaluated in a pass of its own, so that a schema
// without these two pays nothing for them.
func (r *run) checkUnevaluated(s *rule, v value) verdict {
	left := s.logic.left(r.typeOf(v))
	if left == nil {
		return yes
	}
	evaluated := r.borrow(r.count(v))
	result := r.markEvaluated(s, v, evaluated, len(r.marking))
	for c := r.enter(v); r.goesOn(result) && r.next(&c); {
		if !evaluated.has(c.index) {
			result = min(result, r.checkInside(left, &c))
		}
	}
	r.giveBack(evaluated)
	return result
}

// left returns the rule for what no other keyword evaluates in a value of a type, or nil.
func (l *logicRule) left(kind typeSet) *rule {
	switch {
	case l != nil && kind == typeObject:
		return l.leftMembers
	case l != nil && kind == typeArray:
		return l.leftItems
	default:
		return nil
	}
}

// markEvaluated adds the index of each member or item of v that s evaluates.
// It returns maybe if one of them only may be evaluated, and otherwise yes.
// The rules of this search are those in r.marking from the index first on.
func (r *run) markEvaluated(s *rule, v value, evaluated bitset, first int) verdict {
	if s == nil || !r.spend(1+(len(r.marking)-first)/bytesPerStep) || slices.Contains(r.marking[first:], s) {
		return yes
	}
	isOutermost := len(r.marking) == first
	if !isOutermost && s.logic.left(r.typeOf(v)) != nil {
		r.spend(len(evaluated))
		evaluated.fill()
		return yes
	}
	r.marking = append(r.marking, s)
	sure := r.markOwn(s, v, evaluated)
	mark := func(applies verdict, part *rule) {
		if applies != no {
			sure = min(sure, applies, r.markEvaluated(part, v, evaluated, first))
		}
	}
	if s.object != nil {
		for _, d := range s.object.dependencies {
			if _, present := r.member(v, s.object.watched[d.on]); present {
				mark(yes, d.rule)
			}
		}
	}
	if l := s.logic; l != nil {
		for _, part := range l.all {
			mark(yes, part)
		}
		for _, union := range [...][]*rule{l.anyOf, l.oneOf} {
			for _, branch := range union {
				mark(r.try(branch, v), branch)
			}
		}
		if l.when != nil {
			holds := r.try(l.when, v)
			mark(holds, l.when)
			mark(holds, l.then)
			mark(holds.opposite(), l.otherwise)
		}
	}
	if isOutermost {
		r.marking = r.marking[:first]
	}
	return sure
}

// markOwn is markEvaluated for the keywords of s that name members and items.
func (r *run) markOwn(s *rule, v value, evaluated bitset) verdict {
	sure := yes
	c := r.enter(v)
	for (c.inObject && s.object != nil || !c.inObject && s.array != nil) && r.next(&c) {
		if is := r.evaluates(s, &c); is != no {
			evaluated.add(c.index)
			sure = min(sure, is)
		}
	}
	return sure
}

func (r *run) evaluates(s *rule, c *cursor) verdict {
	if !c.inObject {
		switch a := s.array; {
		case a.item(c.index) != nil:
			return yes
		case a.contains != nil && a.containsEvaluates:
			return r.try(a.contains, c.value)
		default:
			return no
		}
	}
	if s.object.others != nil || s.object.fields[string(r.text(c.name))].rule != nil {
		return yes
	}
	result := no
	for _, p := range s.object.patterns {
		result = max(result, r.matches(p.pattern, r.text(c.name)))
	}
	return result
}
