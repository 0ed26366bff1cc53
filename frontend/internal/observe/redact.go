package observe

import (
	"slices"

	"github.com/mcpfront/mcpfront/frontend/internal/call"
	"github.com/mcpfront/mcpfront/internal/glob"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// usualSecrets are patterns of folded names. A name that merely ends in "token" is often a page's.
var usualSecrets = []string{
	"*password*", "*passwd", "*passphrase", "*secret", "*secretkey", "*secretaccesskey", "*privatekey", "*apikey", "authorization",
	"token", "*accesstoken", "*refreshtoken", "*authtoken", "*apitoken", "*bearertoken",
}

func secretPatterns(more []string) []string {
	patterns := slices.Clone(usualSecrets)
	for _, pattern := range more {
		patterns = append(patterns, schema.Fold(pattern))
	}
	return patterns
}

// redacted returns the start of a call's arguments without the values that their names, or the tool's schema, mark as secret.
func (o *Observer) redacted(c *call.Call, outcome call.Outcome, limit int) []byte {
	if len(c.Params.Arguments) == 0 {
		return nil
	}
	return schema.Redact(c.Params.Arguments, limit, func(name string) bool {
		name = schema.Fold(name)
		return glob.Any(o.secrets, name) || outcome.Entry != nil && slices.Contains(outcome.Entry.Secrets, name)
	})
}
