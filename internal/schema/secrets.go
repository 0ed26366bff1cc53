package schema

import (
	"bytes"
	"context"
	"net/url"
	"slices"
	"strings"
)

// redactedValue stands in place of a secret.
const redactedValue = `"[redacted]"`

// SecretNames returns the names, at any depth of a schema, of the properties that are writeOnly or have the format "password".
func SecretNames(raw []byte) (names []string) {
	if !bytes.Contains(raw, []byte(`"writeOnly"`)) && !bytes.Contains(raw, []byte(`"password"`)) {
		return nil
	}
	root, _ := decodeSchema(raw) // It has been compiled.
	walk(root, nil, func(schema any, _ []string) {
		keywords, _ := schema.(node)
		properties, _ := keywords["properties"].(node)
		for name, property := range properties {
			if isSecret(root, property, map[string]bool{}) {
				names = append(names, name)
			}
		}
	})
	slices.Sort(names)
	return slices.Compact(names)
}

// isSecret also holds for a list or a map of secrets. followed has the references that need no second look.
func isSecret(root node, schema any, followed map[string]bool) bool {
	keywords, _ := schema.(node)
	if keywords == nil || keywords["writeOnly"] == true || keywords["format"] == "password" {
		return keywords != nil
	}
	parts := []any{keywords["items"], keywords["additionalProperties"], keywords["then"], keywords["else"]}
	for _, keyword := range unions {
		branches, _ := keywords[keyword].([]any)
		parts = append(parts, branches...)
	}
	if reference, ok := keywords["$ref"].(string); ok && !followed[reference] {
		target, _ := pointedAt(root, reference)
		followed[reference], parts = true, append(parts, target)
	}
	return slices.ContainsFunc(parts, func(part any) bool { return isSecret(root, part, followed) })
}

var (
	unions           = []string{"allOf", "anyOf", "oneOf"}
	pointerUnescapes = strings.NewReplacer("~1", "/", "~0", "~")
)

// pointedAt returns the schema that a reference such as "#/$defs/Order" names, and its path. For any other it returns nil.
func pointedAt(root node, reference string) (target node, path []string) {
	pointer, local := strings.CutPrefix(reference, "#/")
	pointer, err := url.PathUnescape(pointer)
	if !local || err != nil {
		return nil, nil
	}
	target = root
	for name := range strings.SplitSeq(pointer, "/") {
		path = append(path, pointerUnescapes.Replace(name))
		target, _ = target[path[len(path)-1]].(node)
	}
	return target, path
}

// maxQuotes bounds the levels of JSON within strings that [Redact] looks into, since each is read and held again.
const maxQuotes = 2

// Redact returns the first limit bytes of JSON in which the members that secret names, at any depth, are "[redacted]".
// It looks into objects that a model has put in quotes, too. What is not JSON is redacted as a whole.
func Redact(raw []byte, limit int, secret func(name string) bool) []byte {
	if redacted, isJSON := redact(raw, limit, maxQuotes, secret); isJSON {
		return redacted
	}
	return []byte(redactedValue)
}

func redact(raw []byte, limit, quotes int, secret func(name string) bool) (_ []byte, isJSON bool) {
	r := newRun(context.Background(), len(raw), 0)
	defer r.release()
	r.anyNumbers, r.redacted = true, true
	root, err := r.load(raw, MaxDepth)
	if err != nil {
		return nil, false
	}
	w := redactor{splicer{run: r}, limit, quotes, secret}
	w.value(root)
	redacted := w.result()
	return redacted[:min(len(redacted), limit)], r.err == nil
}

type redactor struct {
	splicer
	limit int
	// quotes is how many more levels may be looked into.
	quotes int
	secret func(name string) bool
}

func (w *redactor) value(v value) {
	if w.typeOf(v) == typeString {
		w.inQuotes(v)
	}
	if w.typeOf(v)&containers == 0 {
		return
	}
	// What starts beyond the limit is cut off, so it needs no look.
	for c := w.enter(v); w.next(&c) && len(w.out)+c.value.at-w.copied < w.limit; {
		if c.inObject && w.secret(string(w.text(c.name))) {
			w.replace(c.value, []byte(redactedValue))
		} else {
			w.value(c.value)
		}
	}
}

// inQuotes redacts within a string that holds an object or an array.
func (w *redactor) inQuotes(v value) {
	text := w.inside(v)
	if len(text) == 0 || typeOf(text[0])&containers == 0 {
		return
	}
	if w.quotes == 0 {
		w.replace(v, []byte(redactedValue))
	} else if redacted, isJSON := redact(text, w.limit, w.quotes-1, w.secret); isJSON && !bytes.Equal(redacted, text) {
		w.replaceText(v, string(redacted))
	}
}
