package apischema

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/document"
	"github.com/mcpfront/mcpfront/internal/schema/ecma"
)

var (
	allTypes = []string{"object", "array", "string", "number", "integer", "boolean"}
	counts   = []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains"}
	singles  = []string{"not", "if", "then", "else", "contains", "propertyNames", "unevaluatedItems", "unevaluatedProperties"}

	count = regexp.MustCompile(`^[0-9]{1,10}(\.0+)?$`)
	// number leaves out what the validator refuses as too long.
	number = regexp.MustCompile(`^-?(0|[1-9][0-9]{0,320})(\.[0-9]{1,60})?([eE][-+]?[0-3]?[0-9]{1,2})?$`)
)

// Reader reads the schemas of one document. A keyword with a value that JSON
// Schema does not allow is ignored, as it is by the API itself.
type Reader struct {
	document *document.Document
	targets  map[string]*Schema
	patterns map[string]bool
	outputs  map[sizedObject][]byte
	// heirs holds the references to named schemas by the references in their allOf. It is nil until it is needed.
	heirs map[string][]string
	// hasSecrets says that some schema that has been read is writeOnly, or a password.
	hasSecrets bool
}

// NewReader returns a reader for a document's schemas.
func NewReader(d *document.Document) *Reader {
	return &Reader{document: d, targets: map[string]*Schema{}, patterns: map[string]bool{}}
}

// Read returns the schema that value describes. Without a value, it allows anything.
func (r *Reader) Read(value any) *Schema {
	s := &Schema{}
	r.fill(s, value, "")
	return s
}

func (r *Reader) optional(value any) *Schema {
	if value == nil {
		return nil
	}
	return r.Read(value)
}

// fill reads value into s. self is the reference that led to it, or empty.
func (r *Reader) fill(s *Schema, value any, self string) {
	node := document.Object(value)
	s.never = value == false
	s.description = strings.TrimSpace(document.Text(node["description"]))
	s.nullable = document.True(node["nullable"]) || document.True(node["x-nullable"])
	s.readOnly, s.writeOnly = document.True(node["readOnly"]), document.True(node["writeOnly"])
	s.deprecated = document.True(node["deprecated"])
	r.hasSecrets = r.hasSecrets || s.writeOnly || document.Text(node["format"]) == "password"
	if ref, ok := node["$ref"].(string); ok {
		s.target = r.target(ref)
		if s.allOf = []*Schema{s.target}; !r.document.RulesBesideRefs() {
			return
		}
	}
	s.readValues(node)
	r.readLimits(s, node)
	r.readChildren(s, node)
	r.readSubtypes(s, node, self)
}

func (r *Reader) target(ref string) *Schema {
	if known, ok := r.targets[ref]; ok {
		return known
	}
	target := &Schema{}
	r.targets[ref] = target
	value, err := r.document.Resolve(ref)
	target.broken = err
	r.fill(target, value, ref)
	return target
}

func (s *Schema) readValues(node document.Node) {
	s.format, s.fallback = document.Text(node["format"]), node["default"]
	for _, value := range document.List(node["type"]) {
		switch name := strings.ToLower(document.Text(value)); {
		case name == "file":
			s.types, s.format = []string{"string"}, "binary"
		case value == nil:
			s.types = union(s.types, []string{"null"})
		case name == "null" || slices.Contains(allTypes, name):
			s.types = union(s.types, []string{name})
		}
	}
	if s.format == "int-or-string" || document.True(node["x-kubernetes-int-or-string"]) {
		s.types, s.format = []string{"integer", "string"}, ""
	}
	if media := document.Text(node["contentMediaType"]); node["contentEncoding"] == nil && IsOpaque(media) {
		s.format = "binary"
	}
	values := document.List(node["enum"])
	if only, ok := node["const"]; ok {
		values = []any{only}
	}
	for _, value := range values {
		s.enum = append(s.enum, s.asTyped(value))
	}
	s.fallback = s.asTyped(s.fallback)
}

// asTyped mends a listed value whose author forgot its quotes, or added some.
func (s *Schema) asTyped(value any) any {
	text := document.Text(value)
	if _, isNumber := value.(json.Number); isNumber && !number.MatchString(text) {
		return text
	}
	if len(s.types) != 1 || text == "" {
		return value
	}
	switch kind := s.types[0]; {
	case kind == "string":
		return text
	case kind == "boolean" && (text == "true" || text == "false"):
		return text == "true"
	case (kind == "integer" || kind == "number") && number.MatchString(text):
		return json.Number(text)
	default:
		return value
	}
}

func (r *Reader) readLimits(s *Schema, node document.Node) {
	s.limits = map[string]any{}
	for key, value := range node {
		switch text := document.Text(value); key {
		case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
			if !number.MatchString(text) {
				continue
			}
			// Before 3.1, a flag made a bound exclusive.
			if exclusive := "exclusiveM" + key[1:]; document.True(node[exclusive]) {
				key = exclusive
			}
			s.limits[key] = json.Number(text)
		case "multipleOf":
			if step, _ := json.Number(text).Float64(); step > 0 && number.MatchString(text) {
				s.limits[key] = json.Number(text)
			}
		case "uniqueItems":
			s.limits[key] = document.True(value)
		case "pattern":
			if r.compiles(text) {
				s.limits[key] = text
			} else if text != "" {
				s.limits[key] = foreignPattern(text)
			}
		case "dependentRequired":
			needs := map[string][]string{}
			for name, others := range document.Object(value) {
				needs[name] = names(others)
			}
			s.limits[key] = needs
		default:
			if slices.Contains(counts, key) && count.MatchString(text) && number.MatchString(text) {
				s.limits[key] = json.Number(text)
			}
		}
	}
}

// foreignPattern is a pattern that cannot be compiled. An outline leaves it out.
// The rules keep it, since without it a "not" or a "oneOf" would refuse too much.
type foreignPattern string

// compiles reports whether the validator can read a pattern. Some are written for Java or .NET.
func (r *Reader) compiles(pattern string) bool {
	ok, known := r.patterns[pattern]
	if !known {
		_, err := ecma.Compile(pattern)
		ok = err == nil && pattern != ""
		r.patterns[pattern] = ok
	}
	return ok
}

// names reads a list of property names. Many authors put "required: true" in its place.
func names(value any) []string {
	list, _ := value.([]any)
	var found []string
	for _, name := range list {
		found = append(found, document.Text(name))
	}
	return union([]string{}, found)
}

func (r *Reader) readChildren(s *Schema, node document.Node) {
	s.properties, s.required = r.properties(node["properties"]), names(node["required"])
	s.additional, s.prefixItems = r.optional(node["additionalProperties"]), r.list(node["prefixItems"])
	if tuple, ok := node["items"].([]any); ok {
		s.items = &Schema{anyOf: r.list(tuple)}
	} else {
		s.items = r.optional(node["items"])
	}
	s.allOf, s.anyOf, s.oneOf = append(s.allOf, r.list(node["allOf"])...), r.list(node["anyOf"]), r.list(node["oneOf"])
	// The alternatives of real documents overlap, and their APIs take a value that fits several.
	// Only those that list nothing but required names are surely meant to exclude each other.
	if s.anyOf == nil && slices.ContainsFunc(s.oneOf, func(alternative *Schema) bool { return !alternative.onlyRequires() }) {
		s.anyOf, s.oneOf = s.oneOf, nil
	}
	for _, key := range singles {
		if child := r.optional(node[key]); child != nil {
			put(&s.single, key, child)
		}
	}
	if group := r.byName(node["dependentSchemas"]); group != nil {
		put(&s.named, "dependentSchemas", group)
	}
	if group := r.byName(node["patternProperties"]); group != nil {
		put(&s.named, "patternProperties", group)
	}
}

func (s *Schema) onlyRequires() bool {
	return len(s.required) > 0 && len(s.properties)+len(s.allOf)+len(s.anyOf)+len(s.oneOf) == 0
}

// properties also follows a $ref that stands for the whole map of properties, as some documents have it.
func (r *Reader) properties(value any) map[string]*Schema {
	ref, isRef := document.Object(value)["$ref"].(string)
	if !isRef {
		return r.byName(value)
	}
	own := maps.Clone(document.Object(value))
	delete(own, "$ref")
	properties := r.byName(own)
	borrowed, err := r.document.Resolve(ref)
	if err != nil {
		put(&properties, "$ref", &Schema{broken: err})
	}
	pointer := ref
	if !strings.Contains(ref, "#") {
		pointer += "#"
	}
	for name := range document.Object(borrowed) {
		// A reference is read once, so a map that leads back to itself ends.
		target := r.target(pointer + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(name))
		if properties[name] == nil {
			put(&properties, name, &Schema{target: target, allOf: []*Schema{target}, borrowed: true})
		}
	}
	return properties
}

func (r *Reader) list(value any) (schemas []*Schema) {
	for _, item := range document.List(value) {
		schemas = append(schemas, r.Read(item))
	}
	return schemas
}

func (r *Reader) byName(value any) (schemas map[string]*Schema) {
	for name, child := range document.Object(value) {
		put(&schemas, name, r.Read(child))
	}
	return schemas
}

func put[K comparable, V any](into *map[K]V, key K, value V) {
	if *into == nil {
		*into = map[K]V{}
	}
	(*into)[key] = value
}

// union returns a and then what b adds. It never writes to a.
func union(a, b []string) []string {
	if len(b) == 0 {
		return a
	}
	a = slices.Clip(a)
	seen := make(map[string]bool, len(a))
	for _, name := range a {
		seen[name] = true
	}
	for _, name := range b {
		if !seen[name] {
			a, seen[name] = append(a, name), true
		}
	}
	return a
}
