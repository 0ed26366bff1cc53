package fronttest

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// Check ends the test after an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Receive ends the test if nothing arrives.
func Receive[T any](t testing.TB, from <-chan T) (value T) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), testenv.Patience)
	defer cancel()
	select {
	case value = <-from:
	case <-ctx.Done():
		t.Fatal("nothing arrived")
	}
	return value
}

// Contains fails the test unless text holds each part.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	if err := missing(text, parts); err != nil {
		t.Error(err)
	}
}

// Lacks fails the test if text holds any of the parts.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%.300s\nmust not be in\n%.2000s", part, text)
		}
	}
}

// Await waits until what text returns holds each part.
func Await(t testing.TB, text func() string, parts ...string) {
	t.Helper()
	testenv.Eventually(t, func() error { return missing(text(), parts) })
}

func missing(text string, parts []string) error {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return fmt.Errorf("%.300s\nis not in\n%.2000s", part, text)
		}
	}
	return nil
}
