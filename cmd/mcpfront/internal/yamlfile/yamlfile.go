// Package yamlfile reads a file of settings into a struct, strictly. Its errors
// give the line and the key but never a value, which may be a secret.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lookup reads a variable of the environment, as [os.LookupEnv] does.
type Lookup func(name string) (string, bool)

// Lines holds the line of each key and list item, by a path such as "backends[0].name".
type Lines map[string]int

// Decode sets the fields of into, a struct with yaml tags, that data names.
// ${NAME} in a value is replaced after parsing, so it never adds structure.
func Decode[T any](data []byte, into *T, env Lookup) (Lines, error) {
	root, err := parse(data)
	if err != nil {
		return nil, err
	}
	d := decoder{env: env, lines: Lines{}, aliases: map[*ast.AliasNode]ast.Node{}}
	if root == nil {
		return d.lines, nil
	}
	d.linkAliases(root, map[string]ast.Node{})
	return d.lines, d.value(root, reflect.ValueOf(into).Elem(), "")
}

// parse returns the file's one document, or nil if it is empty.
func parse(data []byte) (ast.Node, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	file, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		return nil, syntaxError(err, text)
	}
	var root ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if root != nil {
			return nil, errorAt(doc.Body, "", `a second document starts here: remove the "---"`)
		}
		root = doc.Body
	}
	return root, nil
}

// syntaxError leaves out the excerpt that the parser's own message has.
func syntaxError(err error, text string) error {
	syntax, ok := errors.AsType[yaml.Error](err)
	if !ok || syntax.GetToken() == nil {
		return errors.New("the file is not valid YAML")
	}
	number, message := syntax.GetToken().Position.Line, syntax.GetMessage()
	if lines := strings.Split(text, "\n"); number >= 1 && number <= len(lines) {
		switch line := lines[number-1]; {
		case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
			message = "YAML is indented with spaces, and this line has a tab"
		case strings.Contains(line, "${"):
			message += `; inside [] or {}, write "${NAME}" in quotes`
		}
	}
	return fmt.Errorf("line %d: %s", number, message)
}

func errorAt(node ast.Node, path, message string) error {
	if path != "" {
		message = path + ": " + message
	}
	return fmt.Errorf("line %d: %s", node.GetToken().Position.Line, message)
}
