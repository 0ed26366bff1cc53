package protoschema

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends/internal/outline"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// node is the part of JSON Schema that protobuf needs.
type node struct {
	Ref               string           `json:"$ref,omitzero"`
	Type              types            `json:"type,omitzero"`
	Description       string           `json:"description,omitzero"`
	Format            string           `json:"format,omitzero"`
	Pattern           string           `json:"pattern,omitzero"`
	Enum              []string         `json:"enum,omitzero"`
	Minimum           *int64           `json:"minimum,omitzero"`
	Maximum           *int64           `json:"maximum,omitzero"`
	Items             *node            `json:"items,omitzero"`
	Properties        properties       `json:"properties,omitzero"`
	PatternProperties map[string]*node `json:"patternProperties,omitzero"`
	Additional        *additional      `json:"additionalProperties,omitzero"`
	Required          []string         `json:"required,omitzero"`
	AnyOf             []*node          `json:"anyOf,omitzero"`
	AllOf             []*node          `json:"allOf,omitzero"`
	If                *node            `json:"if,omitzero"`
	Else              *node            `json:"else,omitzero"`
	Defs              map[string]*node `json:"$defs,omitzero"`
	WriteOnly         bool             `json:"writeOnly,omitzero"`
	Spelling          *schema.Spelling `json:"x-mcpfront-spelling,omitzero"`

	// In a published schema, comment is what the .proto file says, and object holds a message's fields.
	comment string
	object  *outline.Object
}

// named returns the node of a property, which says so if its name is not the usual one.
func (n *node) named(name, usual string) *node {
	if name == usual {
		return n
	}
	other, spelling := *n, *cmp.Or(n.Spelling, &schema.Spelling{})
	spelling.Name, other.Spelling = usual, &spelling
	return &other
}

func (n *node) encode() ([]byte, error) {
	return json.Marshal(n, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// types is written as a plain string if there is only one.
type types []string

func (t types) MarshalJSONTo(enc *jsontext.Encoder) error {
	if len(t) == 1 {
		return enc.WriteToken(jsontext.String(t[0]))
	}
	return json.MarshalEncode(enc, []string(t))
}

// properties keep the order of the .proto file, in which its author explains them.
type properties []property

type property struct {
	name   string
	schema *node
}

func (p properties) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, property := range p {
		if err := enc.WriteToken(jsontext.String(property.name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, property.schema); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

// additional is the schema of a map's values or, without one, false.
type additional struct{ schema *node }

func (a additional) MarshalJSONTo(enc *jsontext.Encoder) error {
	if a.schema == nil {
		return enc.WriteToken(jsontext.False)
	}
	return json.MarshalEncode(enc, a.schema)
}
