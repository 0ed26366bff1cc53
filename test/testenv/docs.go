package testenv

import (
	"regexp"
	"testing"
)

// Blocks returns the code blocks in one language of a Markdown page, which is named from the module's root.
// It fails the test if there is none.
func Blocks(t testing.TB, page, language string) (blocks []string) {
	t.Helper()
	fenced := regexp.MustCompile("(?ms)^```" + language + "\r?\n(.*?)^```")
	for _, match := range fenced.FindAllStringSubmatch(ReadFile(t, Path(t, page)), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no block of %s", page, language)
	}
	return blocks
}
