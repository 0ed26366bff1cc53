package uritemplate

import "strings"

// Plainest returns what a server may take a URI for if it treats it as a URL of a file: it is
// decoded, has slashes in place of backslashes, and has no query and no fragment.
func Plainest(uri string) string {
	if end := strings.IndexAny(uri, "?#"); end >= 0 {
		uri = uri[:end]
	}
	return strings.ReplaceAll(Unescape(uri), `\`, "/")
}
