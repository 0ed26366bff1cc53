package status

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// maxSchemaBytes keeps a page small when its tools have huge schemas.
const maxSchemaBytes = 32 << 10

func ago(t time.Time) string {
	const day = 24 * time.Hour
	switch age := max(time.Since(t), 0); {
	case t.IsZero():
		return "never"
	case age < 2*time.Minute:
		return fmt.Sprintf("%d s ago", age/time.Second)
	case age < 2*time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 2*day:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/day)
	}
}

// latency writes a quantile, which is the upper bound of a bucket.
func latency(ms float64) string {
	switch {
	case ms == 0:
		return "–"
	case ms < 1000:
		return fmt.Sprintf("≤ %.3g ms", ms)
	default:
		return fmt.Sprintf("≤ %.3g s", ms/1000)
	}
}

func indent(schema jsontext.Value) string {
	indented := schema.Clone()
	if len(schema) > maxSchemaBytes || indented.Indent(jsontext.WithIndent("  ")) != nil || len(indented) > 4*maxSchemaBytes {
		return fmt.Sprintf("%d bytes: read it in status.json", len(schema))
	}
	return string(indented)
}
