// Package glob matches the name patterns of the config file, in which "*"
// stands for any run of characters. Unlike path.Match it crosses "/" and has no
// other special character, so that a URI or a URI template is a pattern too.
package glob

import "strings"

// Any reports whether name matches one of the patterns.
func Any(patterns []string, name string) bool {
	for _, pattern := range patterns {
		if match(pattern, name) {
			return true
		}
	}
	return false
}

func match(pattern, name string) bool {
	head, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return head == name
	}
	name, ok := strings.CutPrefix(name, head)
	for ok {
		var part string
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, ok = strings.Cut(name, part)
	}
	return false
}
