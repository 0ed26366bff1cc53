package infer

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// timeFormat is how the tag format has a time.Time written.
type timeFormat struct {
	// layouts are all read, and the first is written.
	layouts  []string
	expected string
}

var (
	dateTime    = &timeFormat{[]string{time.RFC3339Nano}, `a date and time with its offset, such as "2026-01-31T09:30:00Z"`}
	timeFormats = map[string]*timeFormat{
		"date": {[]string{time.DateOnly, time.RFC3339}, `a date, such as "2026-01-31"`},
		"time": {[]string{"15:04:05.999999999Z07:00", time.TimeOnly, time.RFC3339}, `a time of day, such as "09:30:00Z"`},
	}
)

// times says which times inside the values of a type have a format. It is nil if none has.
// The JSON library shows a field's tags to no marshaler, so a time is found by its path.
type times struct {
	// format is set for a field that is a time or a list of times.
	format *timeFormat
	// fields is set for a struct, and element for a list or a map.
	fields  map[string]*times
	element *times
}

func timesOf(root reflect.Type) *times {
	known, found := map[reflect.Type]*times{}, false
	var visit func(reflect.Type) *times
	visit = func(t reflect.Type) *times {
		if t = indirect(t); known[t] != nil {
			return known[t]
		}
		node := &times{}
		switch known[t] = node; t.Kind() {
		case reflect.Slice, reflect.Array, reflect.Map:
			node.element = visit(t.Elem())
		case reflect.Struct:
			node.fields = map[string]*times{}
			fields, _ := collect(t, nil, false)
			for _, f := range fields {
				if isHidden(f, fields) {
					continue
				}
				node.fields[f.name] = visit(f.Type)
				if format := timeFormats[f.Tag.Get("format")]; format != nil && holdsTimes(f.Type) {
					node.fields[f.name], found = &times{format: format}, true
				}
			}
		default:
		}
		return node
	}
	if root == nil {
		return nil
	}
	if top := visit(root); found {
		return top
	}
	return nil
}

func holdsTimes(t reflect.Type) bool {
	for t = indirect(t); t.Kind() == reflect.Slice || t.Kind() == reflect.Array; {
		t = indirect(t.Elem())
	}
	return t == reflect.TypeFor[time.Time]()
}

// at returns the format of the time at a path, or nil.
func (t *times) at(path jsontext.Pointer) *timeFormat {
	for token := range path.Tokens() {
		if t = cmp.Or(t.element, t.fields[token]); t == nil {
			return nil
		} else if t.format != nil {
			return t.format
		}
	}
	return nil
}

func (t *times) marshalers() *json.Marshalers {
	if t == nil {
		return nil
	}
	return json.MarshalToFunc(func(enc *jsontext.Encoder, value time.Time) error {
		format := t.at(enc.StackPointer())
		if format == nil {
			return errors.ErrUnsupported
		}
		return enc.WriteToken(jsontext.String(value.Format(format.layouts[0])))
	})
}

func (t *times) decode(dec *jsontext.Decoder, into *time.Time) error {
	token, err := dec.ReadValue()
	if err != nil || token.Kind() == 'n' {
		*into = time.Time{}
		return err
	}
	format := dateTime
	if t != nil {
		format = cmp.Or(t.at(dec.StackPointer()), format)
	}
	if text, err := jsontext.AppendUnquote(nil, token); err == nil {
		for _, layout := range format.layouts {
			if *into, err = time.Parse(layout, string(text)); err == nil {
				return nil
			}
		}
	}
	return fmt.Errorf("expected %s", format.expected)
}
