package outline

import (
	"fmt"
	"math"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	// minDescription is the length below which the start of a description says too little to keep.
	minDescription = 40
	// maxSummary bounds the list of the fields that are not spelled out.
	maxSummary = 160
)

// write appends the schema of a place. allowance is the length for a description
// of one of the root's fields. Other fields get less, as they are less likely to be needed.
// With an allowance below zero, even the notes are left out.
func (p *place) write(out []byte, allowance float64) []byte {
	out = append(out, `{"type":`...)
	if len(p.Types) == 1 {
		out = quote(out, p.Types[0])
	} else {
		out = appendNames(out, p.Types)
	}
	if text := Lines(p.shortened(allowance), p.summary(), p.Note); text != "" && allowance >= 0 {
		out = quote(append(out, `,"description":`...), text)
	}
	if p.listsEnum && len(p.Enum) > 0 {
		out = append(append(append(out, `,"enum":[`...), strings.Join(p.Enum, ",")...), ']')
	}
	if p.Keywords != "" {
		out = append(append(out, ','), p.Keywords...)
	}
	if p.items != nil {
		out = p.items.write(append(out, `,"items":`...), allowance)
	}
	closed := p.Object != nil && p.Object.Closed && len(p.fields) == len(p.Object.Fields())
	if len(p.fields) > 0 || p.parent == nil || closed {
		out = p.writeFields(out, allowance)
	}
	if closed {
		out = append(out, `,"additionalProperties":false`...)
	}
	if p.values != nil {
		out = p.values.write(append(out, `,"additionalProperties":`...), allowance)
	}
	return append(out, '}')
}

func (p *place) writeFields(out []byte, allowance float64) []byte {
	var required []string
	out = append(out, `,"properties":{`...)
	for i, field := range p.fields {
		if i > 0 {
			out = append(out, ',')
		}
		if out = field.write(append(quote(out, field.name), ':'), allowance); field.required {
			required = append(required, field.name)
		}
	}
	if out = append(out, '}'); required != nil {
		out = appendNames(append(out, `,"required":`...), required)
	}
	return out
}

func (p *place) shortened(allowance float64) string {
	if p.depth > 1 {
		allowance *= math.Sqrt(p.holderWeight) / 2
	}
	switch {
	case allowance >= float64(len(p.Description)):
		return p.Description
	case allowance < minDescription:
		return ""
	default:
		return Cut(p.Description, int(allowance))
	}
}

// summary says in words what is not spelled out.
func (p *place) summary() string {
	var enum string
	if !p.listsEnum {
		enum = Cut(fmt.Sprintf("One of %d values: %s.", len(p.Enum), strings.Join(p.Enum[:min(len(p.Enum), 12)], ", ")), maxShortEnum/2)
	}
	if p.Object == nil {
		return enum
	}
	if len(p.fields) == len(p.Object.Fields()) {
		return Lines(enum, p.Object.Note)
	}
	if p.recursive() {
		return Lines(enum, "It has the same fields as the object of its kind that holds it.")
	}
	if p.twin != "" {
		return Lines(enum, "It has the same fields as "+p.twin+".")
	}
	text := "Its fields: "
	if len(p.fields) > 0 {
		text = "Its other fields: "
	}
	var required, optional strings.Builder
	for _, field := range p.Object.Fields() {
		if !field.Required && optional.Len() < maxSummary {
			optional.WriteString(field.Name + ", ")
		} else if field.Required && len(p.fields) == 0 {
			required.WriteString(field.Name + " (required), ")
		}
	}
	return Lines(enum, Cut(strings.TrimSuffix(text+required.String()+optional.String(), ", ")+".", maxSummary))
}

func quote(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // The only error is invalid UTF-8, which is replaced.
	return out
}

func appendNames(out []byte, names []string) []byte {
	out = append(out, '[')
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		out = quote(out, name)
	}
	return append(out, ']')
}
