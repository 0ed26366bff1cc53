package schema

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	// recursiveAnchor is the name under which a scope holds the target of $recursiveRef.
	recursiveAnchor = ""
	// maxScopes bounds the dynamic scopes of a schema, each of which may need its own copy of the rules.
	maxScopes = 100
)

// scope gives each dynamic anchor its target: the one in the outermost resource
// that was entered on the way to a schema. A schema is built once for each scope
// that reaches it, so a check never has to resolve $dynamicRef or $recursiveRef.
type scope struct{ targets map[string]*jsonschema.Schema }

func (s *scope) dynamic(ref *jsonschema.DynamicRef) *jsonschema.Schema {
	if ref == nil {
		return nil
	}
	if target := s.targets[ref.Anchor]; target != nil && ref.Anchor != "" && ref.Ref.DynamicAnchor == ref.Anchor {
		return target
	}
	return ref.Ref
}

func (s *scope) recursive(ref *jsonschema.Schema) *jsonschema.Schema {
	if target := s.targets[recursiveAnchor]; target != nil && ref != nil && ref.RecursiveAnchor {
		return target
	}
	return ref
}

// anchors knows the dynamic anchors of each resource, which the library keeps to itself.
type anchors struct {
	compiler *jsonschema.Compiler
	// resources has the anchors by the location of their resource.
	resources map[string]map[string]*jsonschema.Schema
	scopes    []*scope
	// tooMany says that the schema needs more than maxScopes.
	tooMany bool
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func findAnchors(compiler *jsonschema.Compiler, root any) *anchors {
	a := &anchors{compiler: compiler, resources: map[string]map[string]*jsonschema.Schema{}}
	walk(root, nil, func(schema any, path []string) {
		keywords, _ := schema.(node)
		if len(path) > 0 && keywords["$id"] == nil && keywords["$dynamicAnchor"] == nil {
			return
		}
		a.add(locationOf(path))
	})
	return a
}

// locationOf returns the library's name for the schema at a path.
func locationOf(path []string) string {
	at := []string{location + "#"}
	for _, name := range path {
		at = append(at, url.PathEscape(pointerEscapes.Replace(name)))
	}
	return strings.Join(at, "/")
}

// add notes the schema at a location. The resource around it must have been added before.
func (a *anchors) add(at string) {
	s, err := a.compiler.Compile(at)
	if err != nil {
		return // The root has compiled, so nothing leads to this schema.
	}
	if s.ID != "" || strings.HasSuffix(s.Location, "#") {
		a.resources[s.Location] = map[string]*jsonschema.Schema{}
		if s.RecursiveAnchor {
			a.resources[s.Location][recursiveAnchor] = s
		}
	}
	if s.DynamicAnchor != "" {
		a.around(s)[s.DynamicAnchor] = s
	}
}

// around returns the anchors of the resource that holds s.
func (a *anchors) around(s *jsonschema.Schema) map[string]*jsonschema.Schema {
	at := s.Location
	for a.resources[at] == nil && !strings.HasSuffix(at, "#") {
		at = at[:strings.LastIndexByte(at, '/')]
	}
	if a.resources[at] == nil {
		a.add(at) // This is a metaschema, whose only anchor is at its root.
	}
	return a.resources[at]
}

// enter returns the scope inside s. Scopes with equal targets are the same pointer.
func (a *anchors) enter(outer *scope, s *jsonschema.Schema) *scope {
	own := a.around(s)
	if len(own) == 0 {
		return outer
	}
	targets := maps.Clone(own)
	maps.Copy(targets, outer.targets)
	if i := slices.IndexFunc(a.scopes, func(known *scope) bool { return maps.Equal(known.targets, targets) }); i >= 0 {
		return a.scopes[i]
	}
	if len(a.scopes) == maxScopes {
		a.tooMany = true
		return outer
	}
	a.scopes = append(a.scopes, &scope{targets})
	return a.scopes[len(a.scopes)-1]
}
