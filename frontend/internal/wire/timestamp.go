package wire

import (
	"regexp"
	"strings"
	"time"
)

// fullTimestamp is the form of RFC 3339 that clients insist on. Package time also
// reads others, such as an hour of one digit or an offset of 24 hours.
var fullTimestamp = regexp.MustCompile(`^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]([01]\d|2[0-3]):[0-5]\d)$`)

// looseLayouts are the forms of ISO 8601 that servers send in its place.
var looseLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	"2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
}

// timestamp returns text as RFC 3339, or the empty string if it is no time. One
// without an offset is taken as UTC. For a single time in another form, the
// TypeScript 1.x client throws away the whole list or result.
func timestamp(text string) string {
	if text == "" {
		return ""
	}
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range looseLayouts {
		at, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		for _, form := range []string{text, at.Format(time.RFC3339Nano)} {
			if fullTimestamp.MatchString(form) {
				return form
			}
		}
	}
	return ""
}
