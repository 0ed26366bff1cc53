package schema

import (
	"context"
	"errors"
)

// MaxDepth is the deepest nesting that any value may have. It is the limit for
// a caller of [Schema.Admit] that has none of its own.
const MaxDepth = 10_000

// ErrUnchecked is wrapped by the error of a check that could not be finished.
// The value is then known neither to fit nor to break the schema.
var ErrUnchecked = errors.New("the value could not be checked")

// Validate checks a JSON value, in time and memory that are linear in its size.
// The error names each field that is wrong, and what was expected there. If the
// check was not finished, it wraps [ErrUnchecked] or the error of ctx instead.
func (s *Schema) Validate(ctx context.Context, raw []byte) error {
	r := newRun(ctx, len(raw), s.breadth)
	defer r.release()
	return r.validate(s.root, raw, MaxDepth, false)
}

// ValidateRedacted is [Schema.Validate] with an error for a log. It holds no
// string or number of the value, and only the names that the schema declares.
func (s *Schema) ValidateRedacted(ctx context.Context, raw []byte) error {
	r := newRun(ctx, len(raw), s.breadth)
	defer r.release()
	r.redacted = true
	return r.validate(s.root, raw, MaxDepth, false)
}

// Admit is [Schema.Validate] for a model's arguments, and returns them as the
// tool should get them. Models often put a number or an object in quotes: where
// the schema allows no string, such a value is decoded once and checked again.
// The result nests at most maxDepth levels, of which the arguments are the first.
func (s *Schema) Admit(ctx context.Context, raw []byte, maxDepth int) ([]byte, error) {
	r := newRun(ctx, len(raw), s.breadth)
	defer r.release()
	return r.admit(s.root, raw, maxDepth)
}

func (r *run) admit(root *rule, raw []byte, maxDepth int) ([]byte, error) {
	admitted, err := r.validateUnquoting(root, raw, maxDepth)
	if err == nil || r.err != nil || !r.skippedBranch {
		return admitted, err
	}
	// With a value unquoted, a branch may fit that the tags do not select. If none does, the first error is clearer.
	r.report, r.everyBranch = report{}, true
	if admitted, second := r.validateUnquoting(root, raw, maxDepth); second == nil {
		return admitted, nil
	}
	return nil, err
}

func (r *run) validateUnquoting(root *rule, raw []byte, maxDepth int) ([]byte, error) {
	err := r.validate(root, raw, maxDepth, true)
	if err != nil && r.err == nil {
		if raw = r.unquote(); raw != nil {
			r.report = report{}
			err = r.validate(root, raw, maxDepth, false)
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	if err != nil {
		return nil, err
	}
	return raw, nil
}

// validate checks raw. With noteStrings, it also finds the strings that [run.unquote] decodes.
func (r *run) validate(root *rule, raw []byte, maxDepth int, noteStrings bool) error {
	v, err := r.load(raw, maxDepth)
	if err != nil {
		return err
	}
	if r.check(root, v) != no || r.err != nil {
		return r.err
	}
	if noteStrings {
		r.quoted, r.textual = make(bitset, words(len(raw))), make(bitset, words(len(raw)))
	}
	r.reporting = true
	if r.check(root, v); r.err != nil {
		return r.err
	}
	return r.summary()
}

// Member is a member of an object that [Schema.Sift] has checked. Its bytes are valid only during the visit.
type Member struct {
	Name []byte
	// JSON is the name, the colon and the value, as they stand in the object.
	JSON []byte
	Fits bool
}

// Sift checks each member of an object by itself, against what the root of the
// schema says of members. It ignores keywords about the whole, such as required.
func (s *Schema) Sift(ctx context.Context, object []byte, visit func(Member)) error {
	r := newRun(ctx, len(object), s.breadth)
	defer r.release()
	v, err := r.load(object, MaxDepth)
	if err != nil {
		return err
	}
	if r.typeOf(v) != typeObject {
		return errors.New("the value is not an object")
	}
	for c := r.enter(v); r.next(&c); {
		result := yes
		if o := s.root.object; o != nil {
			result, _ = r.checkMember(o, o.fields[string(r.text(c.name))], &c)
		}
		visit(Member{Name: r.text(c.name), JSON: r.data[c.name.at:c.value.end], Fits: result != no})
	}
	return r.err
}

// IsJSON reports whether raw is JSON in which no object repeats a name. Unlike
// the JSON library, it needs little memory to say so of a very large object.
func IsJSON(raw []byte) bool {
	r := newRun(context.Background(), len(raw), 0)
	defer r.release()
	r.anyNumbers = true
	_, err := r.load(raw, MaxDepth)
	return err == nil
}
