// Package schema compiles tools' JSON Schemas and checks values against them.
package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	location = "mcpfront:///schema"
	// matchTimeout bounds one match of a pattern that needs backtracking.
	matchTimeout = 100 * time.Millisecond
)

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	compiled *jsonschema.Schema
	quick    *quick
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
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(location, root); err != nil {
		return nil, nil, explain(err)
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return nil, nil, explain(err)
	}
	return &Schema{compiled: compiled, quick: newQuick(root)}, root, nil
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
		err = describe(invalid.Err)
	}
	return fmt.Errorf("the schema is invalid: %s", strings.ReplaceAll(err.Error(), location, ""))
}

// compilePattern prefers linear-time matching. JSON Schema's patterns are
// ECMAScript's, whose lookarounds and backreferences need backtracking.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	compiled, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = matchTimeout
	return backtracking{compiled}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(s string) bool {
	matched, err := b.Regexp.MatchString(s)
	return err == nil && matched
}
