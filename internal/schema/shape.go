package schema

import (
	"slices"
	"strings"
	"unicode"
)

// Shape is what a schema says of the members and items of one value, in all of
// its alternatives together. The zero value says nothing.
type Shape struct {
	rules []*rule
	// listed says that the object has room only for declared members, though no rule says so. See [CompileOutline].
	listed bool
}

// Shape returns the shape of the schema's whole value.
func (s *Schema) Shape() Shape { return Shape{listed: s.listed}.with(s.root) }

// CompileOutline compiles a valid schema that only outlines arguments, which their backend checks by itself.
// Such a backend is taken to have no room for other arguments than those that it lists.
func CompileOutline(raw []byte) *Schema {
	compiled, _ := Compile(raw) // It has compiled before.
	compiled.listed = compiled.Shape().ListsMembers()
	return compiled
}

// SaysNothing reports whether the schema leaves it open which members an object has, and what they are.
func (s *Schema) SaysNothing() bool { return s.root.object == nil && s.root.logic == nil }

// IsZero reports whether the shape says nothing at all.
func (s Shape) IsZero() bool { return len(s.rules) == 0 }

// with adds a rule, and those that it applies to the same value.
func (s Shape) with(rules ...*rule) Shape {
	for _, each := range rules {
		if each == nil || each.shared && slices.Contains(s.rules, each) {
			continue
		}
		s.rules = append(s.rules, each)
		if l := each.logic; l != nil {
			s = s.with(l.all...).with(l.anyOf...).with(l.oneOf...).with(l.then, l.otherwise)
		}
		if each.object != nil {
			for _, d := range each.object.dependencies {
				s = s.with(d.rule)
			}
		}
	}
	return s
}

func (s Shape) anyObject(holds func(*objectRule) bool) bool {
	return slices.ContainsFunc(s.rules, func(r *rule) bool { return r.object != nil && holds(r.object) })
}

// Declares reports whether a name is among the properties.
func (s Shape) Declares(name string) bool {
	return s.anyObject(func(o *objectRule) bool { return o.fields[name].rule != nil })
}

// HasRoomFor reports whether an object may have a member of this name, declared or not.
func (s Shape) HasRoomFor(name string) bool {
	return s.Declares(name) || !s.listed && !s.anyObject(func(o *objectRule) bool { return o.closed })
}

// ListsMembers reports whether the properties are all that an object is meant to have. Those of a map are not.
func (s Shape) ListsMembers() bool {
	return s.anyObject(func(o *objectRule) bool { return o.closed || len(o.fields) > 0 }) &&
		!s.anyObject(func(o *objectRule) bool { return !o.closed && (o.others != nil || len(o.patterns) > 0) })
}

// Member returns the usual spelling of a member's name, and the shape of its value.
func (s Shape) Member(name string) (usual string, inner Shape) {
	for _, r := range s.rules {
		if o := r.object; o != nil && o.fields[name].rule != nil {
			inner = inner.with(o.fields[name].rule)
		} else if o != nil && !o.closed {
			inner = inner.with(o.others)
		}
	}
	for _, r := range inner.rules {
		if r.spelling != nil && r.spelling.Name != "" {
			return r.spelling.Name, inner
		}
	}
	return name, inner
}

// Item returns the shape of a list's items.
func (s Shape) Item() (inner Shape) {
	for _, r := range s.rules {
		if r.array != nil {
			inner = inner.with(r.array.first...).with(r.array.rest)
		}
	}
	return inner
}

// LookAlike returns a declared name that has the same [Fold] as an undeclared one, or "".
func (s Shape) LookAlike(name string) (declared string) {
	if s.Declares(name) {
		return ""
	}
	folded := Fold(name)
	for _, r := range s.rules {
		if r.object != nil {
			if declared = r.object.byFold()[folded]; declared != "" {
				break
			}
		}
	}
	return declared
}

// byFold returns the declared names by their [Fold].
func (o *objectRule) byFold() map[string]string {
	if names := o.folded.Load(); names != nil {
		return *names
	}
	names := make(map[string]string, len(o.fields))
	for name, f := range o.fields {
		if f.rule != nil {
			names[Fold(name)] = max(names[Fold(name)], name)
		}
	}
	o.folded.Store(&names)
	return names
}

// Fold is equal for names that some server takes for one. Go's JSON decoder ignores
// case, also that of "ſ" and "K", and a gRPC gateway reads dry_run as dryRun.
func Fold(name string) string {
	rest := strings.TrimLeft(name, "_-")
	return name[:len(name)-len(rest)] + strings.Map(foldLetter, rest)
}

func foldLetter(r rune) rune {
	if r == '_' || r == '-' {
		return -1
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// FoldsTo reports whether a name has this [Fold]. Most names show by their first letter that they do not.
func FoldsTo(name []byte, folded string) bool {
	if len(name) > 0 && folded != "" && 'a' <= name[0] && name[0] <= 'z' && name[0] != folded[0] {
		return false
	}
	return Fold(string(name)) == folded
}
