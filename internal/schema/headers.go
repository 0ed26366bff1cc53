package schema

import (
	"context"
	"errors"
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Header is an argument marked with x-mcp-header.
type Header struct {
	// name is the whole header name, in canonical form.
	name string
	// path leads from the arguments to the value.
	path []string
}

var (
	headerToken = regexp.MustCompile("^[!#$%&'*+.^_`|~0-9A-Za-z-]+$")
	plainNumber = regexp.MustCompile(`^-?[0-9]{1,400}(\.[0-9]{1,400})?$`)
)

func findHeaders(root node) (headers []Header, err error) {
	walk(root, nil, func(schema any, path []string) {
		property, _ := schema.(node)
		if _, marked := property["x-mcp-header"]; !marked || err != nil {
			return
		}
		header, problem := newHeader(property, path)
		if problem == nil && slices.ContainsFunc(headers, func(h Header) bool { return h.name == header.name }) {
			problem = errors.New("is used twice")
		}
		if problem != nil {
			err = fmt.Errorf("x-mcp-header at /%s %w", strings.Join(path, "/"), problem)
		}
		headers = append(headers, header)
	})
	return headers, err
}

func newHeader(property node, path []string) (Header, error) {
	name, _ := property["x-mcp-header"].(string)
	if !headerToken.MatchString(name) {
		return Header{}, errors.New("is not a valid header name")
	}
	if kind := property["type"]; kind != "string" && kind != "integer" && kind != "boolean" {
		return Header{}, errors.New("is only for a string, an integer or a boolean")
	}
	header := Header{name: textproto.CanonicalMIMEHeaderKey("Mcp-Param-" + name)}
	for step := range slices.Chunk(path, 2) {
		if step[0] != "properties" {
			return Header{}, errors.New(`must be reached through "properties" alone`)
		}
		header.path = append(header.path, step[1])
	}
	return header, nil
}

// CheckHeaders compares the mirrored arguments with the headers that lookup
// gives, already decoded.
func (s *Schema) CheckHeaders(arguments []byte, lookup func(name string) (text string, sent bool, err error)) error {
	if len(s.Headers) == 0 {
		return nil
	}
	r := newRun(context.Background(), len(arguments), len(s.Headers))
	defer r.release()
	root, err := r.load(arguments, MaxDepth)
	if err != nil {
		return err
	}
	for _, header := range s.Headers {
		text, sent, err := lookup(header.name)
		if err != nil {
			return err
		}
		argument, given := r.follow(root, header.path)
		switch field := strings.Join(header.path, "."); {
		case r.err != nil:
			return r.err
		case sent && (!given || !r.mirrors(text, argument)):
			return fmt.Errorf("the %s header does not match the argument %q", header.name, field)
		case !sent && given:
			return fmt.Errorf("the %s header is missing; it must repeat the argument %q", header.name, field)
		}
	}
	return nil
}

// Mirrored returns the text of each argument that a header must repeat, by the header's name.
func (s *Schema) Mirrored(arguments []byte) (map[string]string, error) {
	r := newRun(context.Background(), len(arguments), len(s.Headers))
	defer r.release()
	root, err := r.load(arguments, MaxDepth)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{}
	for _, header := range s.Headers {
		switch argument, given := r.follow(root, header.path); {
		case !given || r.typeOf(argument)&containers != 0:
		case r.typeOf(argument) == typeString:
			texts[header.name] = string(r.text(argument))
		default:
			texts[header.name] = plainDigits(string(r.bytes(argument)))
		}
	}
	return texts, r.err
}

// plainDigits writes an integer such as 4.2e1 as 42. Any other text stays as it is.
func plainDigits(text string) string {
	if number, err := strconv.ParseFloat(text, 64); err == nil && strings.ContainsAny(text, ".eE") {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return text
}

// follow returns the value at a path of names, unless there is none or it is null.
func (r *run) follow(v value, path []string) (_ value, found bool) {
	for _, name := range path {
		if v, found = r.member(v, name); !found {
			return value{}, false
		}
	}
	return v, r.typeOf(v) != typeNull
}

func (r *run) mirrors(text string, v value) bool {
	switch r.typeOf(v) {
	case typeString:
		return text == string(r.text(v))
	case typeBoolean:
		return text == string(r.bytes(v))
	case typeNumber:
		return plainNumber.MatchString(text) && parseDecimal([]byte(text), nil).compare(r.decimal(v)) == 0
	default:
		return false
	}
}
