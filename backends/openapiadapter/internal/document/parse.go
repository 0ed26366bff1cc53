package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Node is an object of a document. Its values are nodes, []any, strings,
// booleans, nil, and [json.Number], which keeps a number's digits.
type Node = map[string]any

// YAML's aliases can make a small text stand for an endless value.
const (
	maxYAMLDepth  = 1000
	maxYAMLGrowth = 1_000_000
)

// parse reads JSON or YAML. Of a key that stands twice, the last counts.
func parse(data []byte) (any, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8 text; save it as UTF-8")
	}
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseYAML(data)
	}
	value, err := parseJSON(data)
	if err != nil {
		if value, yamlErr := parseYAML(data); yamlErr == nil {
			return value, nil
		}
	}
	return value, err
}

func parseJSON(data []byte) (value any, err error) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	err = dec.Decode(&value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("it is not valid JSON: line %d: %w", 1+bytes.Count(data[:syntax.Offset], []byte("\n")), err)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON: %w", err)
	}
	if _, err := dec.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("it is not valid JSON: more text follows the first value")
	}
	return value, nil
}

func parseYAML(data []byte) (any, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return nil, fmt.Errorf("it is neither JSON nor valid YAML: %w%s", err, hint(data))
	}
	if len(root.Content) == 0 {
		return nil, errors.New("it is empty")
	}
	reader := yamlReader{left: len(data) + maxYAMLGrowth}
	value := reader.value(root.Content[0], 0)
	if reader.left < 0 {
		return nil, errors.New("its YAML aliases refer to themselves, or repeat too much")
	}
	return value, nil
}

// hint points to a line that YAML's own error would not explain.
func hint(data []byte) string {
	for i, line := range strings.Split(string(data), "\n") {
		for start, problem := range map[string]string{"\t": "a tab", "\u00a0": "a no-break space", "//": "a // comment", "```": "a Markdown fence"} {
			if strings.HasPrefix(strings.TrimLeft(line, " "), start) {
				return fmt.Sprintf(" (line %d starts with %s)", i+1, problem)
			}
		}
		if strings.Contains(line, ":\u00a0") {
			return fmt.Sprintf(" (line %d has a no-break space after a colon)", i+1)
		}
	}
	return ""
}

// yamlReader reads YAML as the JSON that it stands for: every key is a string,
// a date stays text, and a number keeps its digits.
type yamlReader struct {
	// left is how many more values it may read.
	left int
}

func (r *yamlReader) value(node *yaml.Node, depth int) any {
	if r.left--; r.left < 0 || depth > maxYAMLDepth {
		r.left = -1
		return nil
	}
	switch node.Kind {
	case yaml.AliasNode:
		return r.value(node.Alias, depth+1)
	case yaml.MappingNode:
		return r.object(node.Content, depth+1)
	case yaml.SequenceNode:
		items := make([]any, len(node.Content))
		for i, item := range node.Content {
			items[i] = r.value(item, depth+1)
		}
		return items
	default:
		return scalar(node)
	}
}

func (r *yamlReader) object(pairs []*yaml.Node, depth int) Node {
	object := Node{}
	var merged []any
	for i := 0; i+1 < len(pairs); i += 2 {
		if key, value := pairs[i], r.value(pairs[i+1], depth); key.ShortTag() == "!!merge" {
			merged = append(merged, List(value)...)
		} else {
			object[key.Value] = value
		}
	}
	for _, other := range merged {
		for key, value := range Object(other) {
			if _, set := object[key]; !set {
				object[key] = value
			}
		}
	}
	return object
}

func scalar(node *yaml.Node) any {
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!bool":
		return strings.EqualFold(node.Value, "true")
	case "!!int", "!!float":
		if json.Valid([]byte(node.Value)) {
			return json.Number(node.Value)
		}
		// YAML also has the spellings +1, .5 and 0x1F. A leading zero marks a code, not a number.
		if whole, ok := new(big.Int).SetString(node.Value, 0); ok {
			if _, err := strconv.Atoi(node.Value); err != nil || node.Value[0] != '0' {
				return json.Number(whole.String())
			}
		} else if fraction, err := strconv.ParseFloat(node.Value, 64); err == nil && strings.Contains(node.Value, ".") {
			return json.Number(strconv.FormatFloat(fraction, 'f', -1, 64))
		}
	}
	return node.Value
}

// Object returns value if it is a node, and otherwise nil, which reads as an empty one.
func Object(value any) Node {
	node, _ := value.(Node)
	return node
}

// List returns value if it is a list. Any other value is a list of one, and nil of none.
func List(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// Text returns a string, or a number or boolean that its author did not quote.
func Text(value any) string {
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value)
	default:
		return ""
	}
}

// True reports whether value is true, with or without quotes.
func True(value any) bool { return Text(value) == "true" }
