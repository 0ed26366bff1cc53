package uritemplate

import (
	"path"
	"slices"
	"strings"
)

// AsFile returns the other URIs that a server may take one for if it treats it as the URL of a file. The first
// is decoded, has slashes in place of backslashes, and has no query and no fragment. The second
// has no repeated or trailing slash either. A form that repeats the one before it is left out.
func AsFile(uri string) []string {
	plain := uri
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		plain = uri[:end]
	}
	plain = strings.ReplaceAll(Unescape(plain), `\`, "/")
	clean := plain
	if scheme, rest, _ := strings.Cut(plain, "://"); rest != "" {
		clean = scheme + "://" + path.Clean(rest)
	}
	return slices.Compact([]string{uri, plain, clean})[1:]
}
