// Package yamlfile reads a file of settings into a struct, strictly. Its errors
// give the line and the key but never a value, which may be a secret.
package yamlfile

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Lookup returns what stands for ${reference}, which is a variable's name, or "file:" and a path.
type Lookup func(reference string) (string, error)

// Lines holds the line of each key and list item, by a path such as "backends[0].name".
type Lines map[string]int

// Decode sets the fields of into, a struct with yaml tags, that data names.
// ${NAME} in a value is replaced after parsing, so it never adds structure.
func Decode[T any](data []byte, into *T, env Lookup) (Lines, error) {
	return decode(data, into, env, func(root *yaml.Node) error { return checkAliases(root, nil) })
}

func decode[T any](data []byte, into *T, env Lookup, judgeAliases func(root *yaml.Node) error) (Lines, error) {
	root, err := parse(data)
	if err != nil || root == nil {
		return nil, err
	}
	if err := judgeAliases(root); err != nil {
		return nil, err
	}
	d := decoder{env: env, lines: Lines{}}
	return d.lines, d.value(root, reflect.ValueOf(into).Elem(), "")
}

// DecodeUntrusted is [Decode] for a text that is not the operator's. It reads no variable and no
// file, and refuses aliases, with which a short text could take very long to read.
func DecodeUntrusted[T any](data []byte, into *T) (Lines, error) {
	return decode(data, into, func(string) (string, error) {
		return "", errors.New(`no variable or file can be read here; write "$${" for the characters "${"`)
	}, refuseAliases)
}

func refuseAliases(node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		return errorAt(node, "", `an alias cannot be used here; put text that starts with "*" in quotes`)
	}
	for _, inner := range node.Content {
		if err := refuseAliases(inner); err != nil {
			return err
		}
	}
	return nil
}

// parse returns the file's one document, or nil if it is empty.
func parse(data []byte) (root *yaml.Node, err error) {
	text, _, err := transform.String(unicode.BOMOverride(encoding.Nop.NewDecoder()), string(data))
	if err != nil || !utf8.ValidString(text) || strings.Contains(text, "\x00") {
		return nil, errors.New("the file is not UTF-8 text: save it as UTF-8")
	}
	documents := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		switch err := documents.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, syntaxError(err, strings.Split(text, "\n"))
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Content[0], "", `a second document starts here: remove the "---"`)
		default:
			root = document.Content[0]
		}
	}
}

// partlyQuoted matches a value such as 'sre' in caller.claims.groups, which goes on after its closing quote.
var partlyQuoted = regexp.MustCompile(`: +'[^']*' *[^ ,#'\]}\r]`)

// syntaxError adds the usual cause to the parser's message.
func syntaxError(err error, lines []string) error {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok || syntax.Mark.Line < 1 {
		return errors.New("the file is not valid YAML")
	}
	number, message := min(syntax.Mark.Line, len(lines)), syntax.Message
	if start := syntax.ContextMark.Line; start > 0 && start < number {
		message += fmt.Sprintf(", %s that starts on line %d", syntax.ContextMsg, start)
	}
	switch line := lines[number-1]; {
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		message = "YAML is indented with spaces, and this line has a tab"
	case strings.HasPrefix(line, "```"):
		message = "remove the ``` lines of Markdown"
	case strings.Contains(message, "anchor") || strings.Contains(syntax.ContextMsg, "alias"):
		message = `no anchor above has this name; put text that starts with "*" in quotes`
	case partlyQuoted.MatchString(line):
		message += "; put all of a value that starts with ' in double quotes"
	case strings.Contains(line, "${"):
		message += `; inside [] or {}, write "${NAME}" in quotes`
	}
	// The parser may notice one only some lines later.
	if i := slices.IndexFunc(lines[:number], func(line string) bool { return strings.Contains(line, ":\u00a0") }); i >= 0 {
		number, message = i+1, "a colon is followed by a no-break space: type a plain one"
	}
	return fmt.Errorf("line %d: %s", number, message)
}

func errorAt(node *yaml.Node, path, message string) error {
	if path != "" {
		message = path + ": " + message
	}
	return fmt.Errorf("line %d: %s", node.Line, message)
}
