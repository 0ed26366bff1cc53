package apischema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/schema"
)

const (
	// maxDepth is the most levels of objects that an outline spells out.
	maxDepth = 6
	maxEnum  = 100
	// nodeBytes is about what a node costs besides its name and its texts.
	nodeBytes = 40
)

// formats are those that JSON Schema defines and that providers let pass.
var formats = []string{"date-time", "date", "time", "duration", "email", "hostname", "ipv4", "ipv6", "uri", "uuid"}

// outline is a schema that model providers accept: it has a type, and neither
// references nor alternatives.
type outline struct {
	Type        types               `json:"type"`
	Description string              `json:"description,omitempty"`
	Format      string              `json:"format,omitempty"`
	Enum        []any               `json:"enum,omitempty"`
	Default     any                 `json:"default,omitempty"`
	Minimum     any                 `json:"minimum,omitempty"`
	Maximum     any                 `json:"maximum,omitempty"`
	Above       any                 `json:"exclusiveMinimum,omitempty"`
	Below       any                 `json:"exclusiveMaximum,omitempty"`
	MinLength   any                 `json:"minLength,omitempty"`
	MaxLength   any                 `json:"maxLength,omitempty"`
	Pattern     string              `json:"pattern,omitempty"`
	MinItems    any                 `json:"minItems,omitempty"`
	MaxItems    any                 `json:"maxItems,omitempty"`
	Items       *outline            `json:"items,omitempty"`
	Properties  map[string]*outline `json:"properties,omitzero"`
	Required    []string            `json:"required,omitempty"`
	Additional  *outline            `json:"additionalProperties,omitempty"`
}

type types []string

// MarshalJSON writes a single type as a string.
func (t types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// InputOutline returns what is published for the object s as a tool's
// arguments. Below its own properties, it has as many levels as fit in about size bytes.
func (s *Schema) InputOutline(size int) ([]byte, error) { return s.outline(size, false) }

// OutputOutline is [Schema.InputOutline] for a response. Clients refuse a result
// that breaks its schema, and APIs often stray from their documents, so it
// requires nothing, limits nothing and allows null everywhere.
func (s *Schema) OutputOutline(size int) ([]byte, error) { return s.outline(size, true) }

func (s *Schema) outline(size int, output bool) ([]byte, error) {
	var best *outline
	for depth := 1; depth <= maxDepth; depth++ {
		o := outliner{output: output, depth: depth, left: size}
		next := o.write(s, nil, 0)
		if best == nil || o.left >= 0 {
			best = next
		}
		if o.left < 0 || !o.cut {
			break
		}
	}
	if best.Type, best.Description = (types{"object"}), ""; best.Properties == nil {
		best.Properties = map[string]*outline{}
	}
	return json.Marshal(best)
}

// outliner makes one attempt at an outline of a given depth.
type outliner struct {
	output bool
	depth  int
	// left is what remains of the size. Below zero, only the first level is still written.
	left int
	// cut is set if a greater depth would say more.
	cut bool
}

// write outlines s, which lies inside the schemas of open and inside level objects.
func (o *outliner) write(s *Schema, open []*shape, level int) *outline {
	shape := s.shape()
	node := &outline{Type: shape.kinds(), Description: o.shorten(shape.description, level)}
	if len(node.Type) == 0 {
		node.anything()
	} else {
		o.descend(node, shape, cmp.Or(s.target, s).shape(), open, level)
	}
	if o.output {
		node.Type = union(node.Type, []string{"null"})
	} else {
		o.constrain(node, shape)
	}
	o.left -= nodeBytes + len(node.Description)
	return node
}

func (o *outliner) descend(node *outline, s, identity *shape, open []*shape, level int) {
	recursive := slices.Contains(open, identity) || len(open) > 3*maxDepth
	open = append(open, identity)
	if slices.Contains(node.Type, "array") {
		items := cmp.Or(s.items, &Schema{})
		if recursive && !items.Is("object") {
			items = &Schema{}
		}
		node.Items = o.write(items, open, level)
	}
	if !slices.Contains(node.Type, "object") || len(s.properties) == 0 && s.additional == nil {
		return
	}
	switch {
	case recursive:
		node.note("It has the same fields as the object of its kind that holds it.")
	case level >= o.depth || level > 0 && o.left < 0:
		o.cut = true
		o.summarize(node, s)
	default:
		o.fields(node, s, open, level)
	}
}

func (o *outliner) visible(s *shape) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.properties)), func(name string) bool {
		property := s.properties[name].shape()
		return property.never || o.output && property.writeOnly || !o.output && property.readOnly
	})
}

// summarize describes an object whose fields there is no room for.
func (o *outliner) summarize(node *outline, s *shape) {
	if o.output {
		node.note("Its fields are not listed.")
	} else if names := o.visible(s); len(names) > 0 {
		node.note(Cut("Its fields: "+strings.Join(names, ", ")+".", 300))
	} else {
		node.note("Its keys are free.")
	}
}

func (o *outliner) fields(node *outline, s *shape, open []*shape, level int) {
	var unlisted []string
	for _, name := range o.visible(s) {
		if !schema.PortableName(name) {
			unlisted = append(unlisted, name)
			continue
		}
		put(&node.Properties, name, o.write(s.properties[name], open, level+1))
		if o.left -= len(name); !o.output && slices.Contains(s.required, name) {
			node.Required = append(node.Required, name)
		}
	}
	if len(unlisted) > 0 {
		node.note(Cut("It also has the fields "+strings.Join(unlisted, ", ")+".", 300))
	}
	if others := s.additional; others != nil && len(s.properties) == 0 && level > 0 && len(others.shape().kinds()) > 0 {
		node.Additional = o.write(others, open, level+1)
	}
	if s.choice && !o.output {
		node.note("It has several forms, and not every field belongs to each.")
	}
}

// constrain adds what helps a model to write a valid value.
func (o *outliner) constrain(node *outline, s *shape) {
	limits := s.limits
	node.Minimum, node.Maximum, node.Above, node.Below = limits["minimum"], limits["maximum"], limits["exclusiveMinimum"], limits["exclusiveMaximum"]
	node.MinLength, node.MaxLength = limits["minLength"], limits["maxLength"]
	node.Pattern, _ = limits["pattern"].(string) // A foreignPattern is not published.
	node.MinItems, node.MaxItems = limits["minItems"], limits["maxItems"]
	if s.fallback != nil && node.allows(s.fallback) {
		node.Default = s.fallback
	}
	if len(s.enum) <= maxEnum {
		seen := map[string]bool{}
		for _, value := range s.enum {
			if key, _ := json.Marshal(value); value != nil && node.allows(value) && !seen[string(key)] {
				seen[string(key)], node.Enum = true, append(node.Enum, value)
				o.left -= len(key)
			}
		}
	}
	if isString := slices.Equal(node.Type, types{"string"}); isString && slices.Contains(formats, s.format) {
		node.Format = s.format
	} else if isString && s.format == "byte" {
		node.note("In base64.")
	} else if isString && s.format != "" && s.format != "string" {
		node.note("Format: " + s.format + ".")
	}
	if s.nullable {
		node.note("May be null.")
	}
	if s.deprecated {
		node.note("Deprecated.")
	}
}

func (node *outline) allows(value any) bool {
	kind := kindOf(value)
	return slices.Contains(node.Type, kind) || kind == "number" && slices.Contains(node.Type, "integer")
}

// anything makes the node allow any value, short of an array in an array.
func (node *outline) anything() {
	node.Type = types{"object", "array", "string", "number", "boolean"}
	node.Items = &outline{Type: types{"object", "string", "number", "boolean", "null"}}
}

func (node *outline) note(sentence string) {
	node.Description = strings.TrimSpace(node.Description + "\n" + sentence)
}

// shorten gives an argument's description the most room, and a result's field the least.
func (o *outliner) shorten(description string, level int) string {
	switch {
	case o.output:
		return Cut(description, 120)
	case level <= 1:
		return Cut(description, 1000)
	default:
		return Cut(description, 240)
	}
}

// Cut shortens text to about limit bytes.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
