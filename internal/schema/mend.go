package schema

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Mend corrects the mistakes that real MCP servers make in a tool's schema, and says what it did. A schema that
// compiles stays as it is. Where the meaning is unclear the rule is dropped, which leaves it to the server.
// The error says why the result still does not compile.
func Mend(raw []byte, compile func([]byte) (*Schema, error)) (mended []byte, notes []string, err error) {
	if _, err = compile(raw); err == nil {
		return raw, nil, nil
	}
	root, notAnObject := decodeSchema(raw)
	if notAnObject != nil {
		return raw, nil, err
	}
	changes := edits{}
	dialect, _ := root["$schema"].(string)
	walk(root, nil, func(schema any, path []string) {
		keywords, _ := schema.(node)
		for _, name := range slices.Sorted(maps.Keys(keywords)) {
			if note := changes.mend(keywords, path, name, dialect); note != "" {
				notes = append(notes, fmt.Sprintf("/%s %s", strings.Join(append(slices.Clip(path), name), "/"), note))
			}
		}
	})
	mended = changes.apply(raw)
	_, err = compile(mended)
	return mended, notes, err
}

// MendInput is [Mend] for the schema of a tool's arguments, which must also say that they are an object.
func MendInput(raw []byte) (mended []byte, notes []string) {
	mended, notes, _ = Mend(raw, CompileInput) // A missing type is mended below, and the backend reports the rest.
	if root, err := decodeSchema(mended); err == nil && root["type"] == nil {
		rest := bytes.TrimSpace(mended)[1:]
		if len(root) > 0 {
			rest = append([]byte{','}, rest...)
		}
		mended, notes = append([]byte(`{"type":"object"`), rest...), append(notes, `/type was missing, and is now "object"`)
	}
	return mended, notes
}

// mend adds the edit that one keyword needs, and returns the rest of a sentence about it. That is empty if it needs none.
func (e edits) mend(keywords node, path []string, name, dialect string) string {
	key, value := editKey(path, name), keywords[name]
	list, isList := value.([]any)
	_, isFlag := value.(bool)
	switch {
	case value == nil && name != "const" && name != "default":
		e[key] = edit{}
		return "was null, and is dropped"
	case isFlag && name == "required":
		e[key] = edit{}
		return "was a boolean, and is dropped"
	case isFlag && (name == "exclusiveMinimum" || name == "exclusiveMaximum") && !strings.Contains(dialect, "draft-04"):
		// Draft 4 and OpenAPI 3.0 say with this flag that the bound beside it is exclusive.
		if e[key] = (edit{}); value == true {
			e[editKey(path, "m"+strings.TrimPrefix(name, "exclusiveM"))] = edit{name: `"` + name + `"`}
		}
		return "was a boolean, as in draft 4, and is now in today's form"
	case isList && len(list) == 0 && (name == "items" || slices.Contains(namedSchemas, name)):
		// PHP writes an empty object so.
		e[key] = edit{value: "{}"}
		return "was an empty list, and is now an object"
	case isList && name == "items" && (dialect == "" || strings.Contains(dialect, "2020-12")) && keywords["prefixItems"] == nil:
		e[key] = edit{name: `"prefixItems"`}
		return "was a list, as in draft 7, and is now prefixItems"
	}
	return ""
}
