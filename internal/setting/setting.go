// Package setting holds the error that blames one setting, so that the command
// can point to that setting's line in the config file.
package setting

import "fmt"

// Error is a mistake in one setting.
type Error struct {
	// Key is the setting's path in the config file, such as "auth.rules[0]".
	Key string
	// Name is set if the mistake is in one named entry of the setting, such as a view.
	Name string
	// Err is the whole message, which starts with the key.
	Err error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Wrap blames a setting for err.
func Wrap(key string, err error) error {
	return &Error{Key: key, Err: fmt.Errorf("%s: %w", key, err)}
}

// WrapEntry blames one named entry of a setting for err.
func WrapEntry(key, name string, err error) error {
	return &Error{Key: key, Name: name, Err: fmt.Errorf("%s: %q: %w", key, name, err)}
}

// Errorf returns a sentence whose subject is the key, such as "lease must be at least 100ms".
func Errorf(key, predicate string, args ...any) error {
	return &Error{Key: key, Err: fmt.Errorf("%s %s", key, fmt.Sprintf(predicate, args...))}
}
