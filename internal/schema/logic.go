package schema

func (r *run) checkLogic(l *logicRule, v value) verdict {
	result := yes
	for _, part := range l.all {
		if result = min(result, r.check(part, v)); !r.goesOn(result) {
			return result
		}
	}
	if l.not != nil {
		if result = min(result, r.checkNot(l.not, v)); !r.goesOn(result) {
			return result
		}
	}
	if l.anyOf != nil {
		result = min(result, r.checkAnyOf(l.anyOf, v))
	}
	if l.oneOf != nil && r.goesOn(result) {
		result = min(result, r.checkOneOf(l.oneOf, v))
	}
	if l.when != nil && r.goesOn(result) {
		result = min(result, r.checkCondition(l, v))
	}
	return result
}

func (r *run) checkNot(not *rule, v value) verdict {
	if result := r.try(not, v); result != yes {
		return result.opposite()
	}
	return r.fail(v, "'not' failed")
}

func (r *run) checkAnyOf(branches []*rule, v value) verdict {
	result := no
	for _, branch := range branches {
		if result = max(result, r.try(branch, v)); result == yes {
			return yes
		}
	}
	if result == no {
		r.reportBranches(branches, v)
	}
	return result
}

func (r *run) checkOneOf(branches []*rule, v value) verdict {
	fitting, unsure := -1, false
	for i, branch := range branches {
		switch result := r.try(branch, v); {
		case result == maybe:
			unsure = true
		case result == yes && fitting < 0:
			fitting = i
		case result == yes:
			if r.problem(v, false) {
				r.say("'oneOf' failed, subschemas %d, %d matched", fitting, i)
			}
			return no
		}
	}
	switch {
	case unsure:
		return maybe
	case fitting >= 0:
		return yes
	default:
		r.reportBranches(branches, v)
		return no
	}
}

func (r *run) checkCondition(l *logicRule, v value) verdict {
	switch r.try(l.when, v) {
	case yes:
		return r.check(l.then, v)
	case no:
		return r.check(l.otherwise, v)
	}
	result := r.try(l.then, v)
	if result != r.try(l.otherwise, v) {
		return maybe
	}
	if result == no {
		r.reportBranches([]*rule{l.then, l.otherwise}, v)
	}
	return result
}

// reportBranches reports why a value fits none of the branches that it was most likely meant for.
func (r *run) reportBranches(branches []*rule, v value) {
	if !r.reporting {
		return
	}
	best := wrongType
	for _, branch := range branches {
		best = max(best, r.likeness(branch, v))
	}
	// One branch is enough, so a union has only as many firm problems as its best branch.
	before, fewest := r.firm, maxProblems+1
	for _, branch := range branches {
		if r.firm = before; !r.goesOn(no) {
			break
		}
		if like := r.likeness(branch, v); like == best || r.everyBranch && like != wrongType {
			r.check(branch, v)
			fewest = min(fewest, r.firm)
		} else if like != wrongType {
			r.skippedBranch = true
		}
	}
	r.firm = max(before, fewest)
}

// likeness ranks a branch of a union by its type and its tags. A tag is a
// member with a const or an enum, such as the "op" of a filter.
type likeness uint8

const (
	wrongType likeness = iota
	noTagFits
	someTagsFit
	allTagsFit
)

// maxTagDepth is how many references and allOfs are followed in search of tags.
const maxTagDepth = 4

func (r *run) likeness(branch *rule, v value) likeness {
	if r.typeOf(v)&containers == 0 {
		return noTagFits // All branches have a say in whether a string is unquoted.
	}
	var found tags
	switch r.findTags(branch, v, maxTagDepth, &found); {
	case found.wrongType:
		return wrongType
	case !found.fitting:
		return noTagFits
	case found.failing:
		return someTagsFit
	default:
		return allTagsFit
	}
}

// tags is what a search of a branch has found.
type tags struct{ wrongType, fitting, failing bool }

func (r *run) findTags(s *rule, v value, depth int, found *tags) {
	if !r.spend(1) {
		return
	}
	found.wrongType = found.wrongType || s.types != 0 && s.types&r.typeOf(v) == 0
	if s.logic != nil && depth > 0 {
		for _, part := range s.logic.all {
			r.findTags(part, v, depth-1, found)
		}
	}
	if s.object == nil || r.typeOf(v) != typeObject {
		return
	}
	for c := r.enter(v); r.next(&c); {
		switch tag := tagOf(s.object.fields[string(r.text(c.name))].rule, maxTagDepth); {
		case tag == nil:
		case r.isAmong(tag, c.value):
			found.fitting = true
		case r.typeOf(c.value) != typeString || tag.types&typeString != 0: // A quoted tag may yet fit.
			found.failing = true
		}
	}
}

// tagOf returns the const or enum of a rule, or of the one that it refers to, or nil.
func tagOf(s *rule, depth int) *choice {
	switch {
	case s == nil || depth == 0:
		return nil
	case len(s.choices) > 0:
		return &s.choices[0]
	case s.logic != nil && len(s.logic.all) > 0:
		return tagOf(s.logic.all[0], depth-1)
	default:
		return nil
	}
}
