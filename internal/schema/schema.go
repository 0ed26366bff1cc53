// Package schema compiles tools' JSON Schemas and checks values against them.
//
// A library checks a schema against its dialect and resolves its references.
// The result is turned into rules, which are applied to the bytes of a value
// without decoding it, within one budget of work.
package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/mcpfront/mcpfront/internal/schema/ecma"
)

const location = "mcpfront:///schema"

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	root *rule
	// breadth is the most steps that one union or pattern may need for a byte. The budget of a check grows with it.
	breadth int
	// respells says that some rule has a spelling.
	respells bool
	// listed says that the backend refuses the arguments that the schema does not declare, though the schema allows them.
	listed bool
	// Unenforced are the patterns that cannot be compiled, in order. A value
	// passes if they alone could refuse it.
	Unenforced []string
	// Headers are the arguments that a client mirrors into Mcp-Param headers.
	// Only [CompileInput] finds them.
	Headers []Header
}

// Compile compiles a schema of any dialect from draft 4 to 2020-12, the
// default. It never loads another document.
func Compile(raw []byte) (*Schema, error) {
	compiled, _, err := compile(raw)
	return compiled, err
}

// CompileInput compiles the schema of a tool's arguments, which MCP holds to more rules.
func CompileInput(raw []byte) (*Schema, error) {
	compiled, root, err := compile(raw)
	if err != nil {
		return nil, err
	}
	if root["type"] != "object" {
		return nil, errors.New(`the schema needs "type": "object" at its root`)
	}
	if compiled.Headers, err = findHeaders(root); err != nil {
		return nil, err
	}
	return compiled, nil
}

func compile(raw []byte) (*Schema, node, error) {
	root, err := decodeSchema(raw)
	if err != nil {
		return nil, nil, err
	}
	compiled, err := build(newCompiler(), root)
	return compiled, root, err
}

func newCompiler() *jsonschema.Compiler {
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(patternCache{}.compile)
	return compiler
}

// build compiles a decoded schema, which is a node or a boolean.
func build(compiler *jsonschema.Compiler, root any) (*Schema, error) {
	if err := compiler.AddResource(location, root); err != nil {
		return nil, explain(err)
	}
	resolved, err := compiler.Compile(location)
	if err != nil {
		return nil, explain(err)
	}
	b := builder{anchors: findAnchors(compiler, root), spellings: findSpellings(compiler, root), rules: map[placed]*rule{}, scope: &scope{}}
	built := b.rule(resolved)
	if b.anchors.tooMany {
		return nil, fmt.Errorf("the schema's dynamic anchors combine in more than %d ways", maxScopes)
	}
	slices.Sort(b.unreadable)
	return &Schema{root: built, breadth: b.breadth, respells: len(b.spellings) > 0, Unenforced: b.unreadable}, nil
}

func decodeSchema(raw []byte) (node, error) {
	value, err := decode(raw)
	if err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	root, ok := value.(node)
	if !ok {
		return nil, errors.New("the schema is not a JSON object")
	}
	return root, nil
}

func explain(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("the schema refers to %q, which is neither inside it nor a known dialect", load.URL)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			var found report
			listLeaves(failure, &found)
			err = found.summary()
		}
	}
	return fmt.Errorf("the schema is invalid: %s", strings.ReplaceAll(err.Error(), location, ""))
}

// patternCache compiles each pattern of a schema once.
type patternCache map[string]*pattern

// compile never fails, so that a pattern which cannot be compiled does not cost a tool its place.
func (c patternCache) compile(source string) (jsonschema.Regexp, error) {
	if c[source] == nil {
		compiled, _ := ecma.Compile(source)
		c[source] = &pattern{source, compiled}
	}
	return c[source], nil
}

// String implements [jsonschema.Regexp].
func (p *pattern) String() string { return p.source }

// MatchString implements [jsonschema.Regexp]. The library only carries a pattern to the builder, and never calls this.
func (p *pattern) MatchString(string) bool { return true }

// listLeaves words the problems that the library has found in a schema.
func listLeaves(failure *jsonschema.ValidationError, found *report) {
	if _, ofNames := failure.ErrorKind.(*kind.PropertyNames); !ofNames && len(failure.Causes) > 0 {
		for _, cause := range failure.Causes {
			listLeaves(cause, found)
		}
		return
	}
	text := failure.ErrorKind.LocalizedString(message.NewPrinter(language.English))
	if len(failure.InstanceLocation) > 0 {
		text = strings.Join(failure.InstanceLocation, ".") + ": " + text
	}
	found.add(shorten(text))
}
