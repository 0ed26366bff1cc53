package infer

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Defaults fills in the defaults of one schema. The nil value has none.
type Defaults struct {
	root *filling
	// nullIsAbsent says that a member which is null gets its default too.
	nullIsAbsent bool
}

// filling holds the keywords of a schema that lead to defaults.
type filling struct {
	Default    jsontext.Value      `json:"default"`
	Properties map[string]*filling `json:"properties"`
	Others     *filling            `json:"additionalProperties"`
	Items      *filling            `json:"items"`
	Ref        string              `json:"$ref"`
	Defs       map[string]*filling `json:"$defs"`
	// Else is what a value must fit unless it is null, if If is that of [generator.nullable].
	If   jsontext.Value `json:"if"`
	Else *filling       `json:"else"`

	// target is the schema that Ref or Else leads to.
	target *filling
	// defaulted are the names of the properties that have a default, in order.
	defaulted []string
}

// DefaultsOf returns the defaults of a schema that this package has made.
func DefaultsOf(schema []byte, nullIsAbsent bool) *Defaults {
	onlyObjects := json.WithUnmarshalers(json.UnmarshalFromFunc(func(dec *jsontext.Decoder, _ *filling) error {
		if dec.PeekKind() == '{' {
			return errors.ErrUnsupported
		}
		return dec.SkipValue()
	}))
	root := &filling{}
	if !bytes.Contains(schema, []byte(`"default"`)) || json.Unmarshal(schema, root, onlyObjects) != nil {
		return nil
	}
	root.walk(func(f *filling) {
		if f.target = root.Defs[strings.TrimPrefix(f.Ref, "#/$defs/")]; string(f.If) == `{"type":"null"}` {
			f.target = f.Else
		}
	})
	found := false
	root.walk(func(f *filling) {
		for _, name := range slices.Sorted(maps.Keys(f.Properties)) {
			if f.Properties[name].fallback() != nil {
				f.defaulted, found = append(f.defaulted, name), true
			}
		}
	})
	if !found {
		return nil
	}
	return &Defaults{root, nullIsAbsent}
}

// Of returns the defaults of only some of the root's properties, or nil.
func (d *Defaults) Of(names []string) *Defaults {
	if d == nil || len(names) == 0 {
		return nil
	}
	root := &filling{Properties: map[string]*filling{}}
	for _, name := range names {
		if root.Properties[name] = d.root.Properties[name]; slices.Contains(d.root.defaulted, name) {
			root.defaulted = append(root.defaulted, name)
		}
	}
	return &Defaults{root, d.nullIsAbsent}
}

func (f *filling) walk(visit func(*filling)) {
	if f == nil {
		return
	}
	visit(f)
	inside := []*filling{f.Others, f.Items, f.Else}
	for _, group := range []map[string]*filling{f.Properties, f.Defs} {
		inside = slices.AppendSeq(inside, maps.Values(group))
	}
	for _, part := range inside {
		part.walk(visit)
	}
}

// find returns the first schema that has something, from f through its targets, or an empty one.
func (f *filling) find(has func(*filling) bool) *filling {
	for ; f != nil; f = f.target {
		if has(f) {
			return f
		}
	}
	return &filling{}
}

func (f *filling) fallback() jsontext.Value {
	return f.find(func(f *filling) bool { return f.Default != nil }).Default
}

// Apply returns the arguments with the default of each member that they lack, at any depth.
func (d *Defaults) Apply(arguments []byte) ([]byte, error) {
	if d == nil {
		return arguments, nil
	}
	var filled bytes.Buffer
	w := filler{Defaults: d, enc: jsontext.NewEncoder(&filled, jsontext.PreserveRawStrings(true))}
	err := w.value(jsontext.NewDecoder(bytes.NewReader(arguments)), d.root)
	return bytes.TrimSpace(filled.Bytes()), err
}

// filler copies one value.
type filler struct {
	*Defaults
	enc *jsontext.Encoder
	// open are the properties whose defaults are being written. One may hold itself.
	open []*filling
}

func (w *filler) value(dec *jsontext.Decoder, f *filling) error {
	f = f.find(func(f *filling) bool { return f.Properties != nil || f.Others != nil || f.Items != nil })
	kind := dec.PeekKind()
	if kind == '{' && (f.Properties != nil || f.Others != nil) {
		return w.object(dec, f)
	} else if kind != '[' || f.Items == nil {
		value, err := dec.ReadValue()
		return cmp.Or(err, w.enc.WriteValue(value))
	}
	err := w.token(dec)
	for err == nil && dec.PeekKind() != ']' {
		err = w.value(dec, f.Items)
	}
	return cmp.Or(err, w.token(dec))
}

func (w *filler) object(dec *jsontext.Decoder, f *filling) error {
	err, lacking := w.token(dec), slices.Clone(f.defaulted)
	for err == nil && dec.PeekKind() != '}' {
		token, unread := dec.ReadToken()
		if unread != nil {
			return unread
		}
		name := token.String()
		if place := slices.Index(lacking, name); place >= 0 && w.nullIsAbsent && dec.PeekKind() == 'n' {
			err = dec.SkipValue()
			continue
		} else if place >= 0 {
			lacking = slices.Delete(lacking, place, place+1)
		}
		err = cmp.Or(w.enc.WriteToken(jsontext.String(name)), w.value(dec, cmp.Or(f.Properties[name], f.Others)))
	}
	for _, name := range lacking {
		if property := f.Properties[name]; err == nil && !slices.Contains(w.open, property) {
			w.open = append(w.open, property)
			err = cmp.Or(w.enc.WriteToken(jsontext.String(name)), w.value(jsontext.NewDecoder(bytes.NewReader(property.fallback())), property))
			w.open = w.open[:len(w.open)-1]
		}
	}
	return cmp.Or(err, w.token(dec))
}

func (w *filler) token(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	return w.enc.WriteToken(token)
}
