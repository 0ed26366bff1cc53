package raw

import (
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/internal/uritemplate"
)

// readers are the offers that read a URI which no [Resource] has: tools' apps, templates and prefixes.
type readers struct {
	// apps is keyed by URI.
	apps      map[string]ReadFunc
	templates []templateReader
	prefixes  []Prefix
}

// Reader is what reads a URI.
type Reader struct {
	// read is nil if nothing reads the URI.
	read ReadFunc
	// Scopes are those that its offer declares.
	Scopes []string
}

type templateReader struct {
	*uritemplate.Template
	Reader
}

func (r readers) sort() {
	slices.SortFunc(r.templates, func(a, b templateReader) int { return uritemplate.Compare(a.Template, b.Template) })
	slices.SortFunc(r.prefixes, func(a, b Prefix) int { return len(b.Declared.GetPrefix()) - len(a.Declared.GetPrefix()) })
}

// find returns what reads a URI. It tries the offers in a frontend's
// order, so that the offer that is read is one whose scopes were checked. Lenient
// matches come last, since a frontend of another release may know none of them.
func (r readers) find(uri string) Reader {
	if read := r.apps[uri]; read != nil {
		return Reader{read: read}
	}
	for _, template := range r.templates {
		if template.MatchesStrictly(uri) {
			return template.Reader
		}
	}
	for _, prefix := range r.prefixes {
		if strings.HasPrefix(uri, prefix.Declared.GetPrefix()) {
			return Reader{prefix.Read, prefix.Declared.GetScopes()}
		}
	}
	for _, template := range r.templates {
		if _, matches := template.Normalize(uri); matches {
			return template.Reader
		}
	}
	return Reader{}
}
