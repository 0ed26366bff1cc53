package catalog

import "testing"

// Replicas of two releases share a rate limit only while they derive the same key from it.
func TestSelectorWithoutHintsHasItsReleasedText(t *testing.T) {
	selector := Selector{Backends: []string{"a b"}, Resources: []string{"x://*", "y"}}
	if got := selector.String(); got != `{["a b"] [] [] ["x://*" "y"]}` {
		t.Error(got)
	}
	if with := (Selector{Hints: []string{"writes"}}); with.String() == (Selector{}).String() {
		t.Error("hints are not part of the text")
	}
}
