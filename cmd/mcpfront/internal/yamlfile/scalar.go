package yamlfile

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"
)

var durationType = reflect.TypeFor[time.Duration]()

// isScalar reports whether a value of type t can be written as one piece of text.
func isScalar(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.String || kind == reflect.Bool || kind == reflect.Int || kind == reflect.Int64 ||
		reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func describe(t reflect.Type) string {
	switch kind := t.Kind(); {
	case t == durationType:
		return "a duration with its unit, such as 500ms, 30s, 5m or 24h"
	case kind == reflect.Bool:
		return "true or false"
	case kind == reflect.Slice:
		return "a list, such as [a, b]"
	case kind == reflect.Struct || kind == reflect.Map:
		return "keys with values"
	case kind == reflect.String:
		return "text"
	}
	return "a whole number, with no unit"
}

func setScalar(into reflect.Value, text string) error {
	if custom, ok := reflect.TypeAssert[encoding.TextUnmarshaler](into.Addr()); ok {
		return custom.UnmarshalText([]byte(text))
	}
	var number int64
	var err error
	switch {
	case into.Kind() == reflect.String:
		into.SetString(text)
		return nil
	case into.Kind() == reflect.Bool:
		return setBool(into, text)
	case into.Type() == durationType:
		var duration time.Duration
		duration, err = time.ParseDuration(strings.TrimSpace(text))
		number = int64(duration)
	default:
		number, err = strconv.ParseInt(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 10, into.Type().Bits())
	}
	if errors.Is(err, strconv.ErrRange) {
		return errors.New("the number is out of range")
	}
	if err != nil {
		return fmt.Errorf("expected %s", describe(into.Type()))
	}
	if number < 0 {
		return errors.New("must not be negative")
	}
	into.SetInt(number)
	return nil
}

func setBool(into reflect.Value, text string) error {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on", "1":
		into.SetBool(true)
	case "false", "no", "off", "0":
		into.SetBool(false)
	default:
		return fmt.Errorf("expected %s", describe(into.Type()))
	}
	return nil
}
