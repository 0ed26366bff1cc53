package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

var reference = regexp.MustCompile(`\$\$\{|\$\{(?:[A-Za-z_]\w*\})?`)

// expand replaces each ${NAME} in text, once. "$${" stands for "${".
func expand(text string, env Lookup) (string, error) {
	var err error
	text = reference.ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			err = errors.New(`"${" must be followed by a variable's name and "}"; write "$${" for the characters themselves`)
			return ""
		}
		name := match[2 : len(match)-1]
		value, ok := env(name)
		if !ok {
			err = fmt.Errorf("the environment variable %s is not set", name)
		}
		return value
	})
	return text, err
}

// Override sets each top-level scalar or list of scalars of into from the
// variable named by prefix and its key in capitals, unless that is empty. Other
// variables with the prefix are ignored: Kubernetes makes some for each Service.
func Override[T any](into *T, prefix string, env Lookup) error {
	fields := Fields(reflect.TypeFor[T]())
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		name := prefix + strings.ToUpper(key)
		text, _ := env(name)
		if text == "" {
			continue
		}
		if err := setFromText(reflect.ValueOf(into).Elem().FieldByIndex(fields[key].Index), text); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func setFromText(into reflect.Value, text string) error {
	if isScalar(into.Type()) {
		return setScalar(into, text)
	}
	if into.Kind() != reflect.Slice || !isScalar(into.Type().Elem()) {
		// Ignoring it would leave out tokens or TLS that the operator counts on.
		return errors.New("this key can be set only in the config file, where a value can be ${NAME}")
	}
	items := strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := setScalar(into.Index(i), strings.TrimSpace(item)); err != nil {
			return err
		}
	}
	return nil
}
