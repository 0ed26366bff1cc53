package apischema

import (
	"slices"

	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/document"
)

// Unenforced returns a schema that takes any object as the arguments s. All that it says is which
// fields are secret, at any depth, so that a frontend keeps them out of its audit log.
func (r *Reader) Unenforced(s *Schema) []byte {
	secrets := document.Node{}
	seen := map[*Schema]bool{nil: true}
	for queue := []*Schema{s}; len(queue) > 0 && r.hasSecrets; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next], queue = true, append(queue, next.children()...)
			for name, property := range next.properties {
				if shape := property.shape(); shape.isSecret() || shape.items != nil && shape.items.shape().isSecret() {
					secrets[name] = document.Node{"writeOnly": true}
				}
			}
		}
	}
	if len(secrets) == 0 {
		return []byte(`{"type":"object"}`)
	}
	return slices.Concat([]byte(`{"type":"object","$defs":{"secrets":{"properties":`), []byte(encode(secrets)), []byte("}}}"))
}

func (a *shape) isSecret() bool { return a.writeOnly || a.format == "password" }
