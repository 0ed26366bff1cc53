package adapters

import (
	"context"
	"fmt"
	"strings"

	"github.com/mcpfront/mcpfront/cmd/mcpfront/internal/config"
	"github.com/mcpfront/mcpfront/internal/hosting"
)

// withFindings returns a link that also tells an adapter's owner what becomes of it.
func withFindings(ctx context.Context, link hosting.Link, adapter config.Adapter) hosting.Link {
	tell := func(topic config.Topic, sentences ...string) {
		adapter.Tell(ctx, config.Finding{Topic: topic, Text: strings.Join(sentences, "; ")})
	}
	loaded := link.Loaded
	link.Loaded = func(err error) {
		if loaded(err); err != nil {
			tell(config.Unreadable, "cannot read what the service offers, and will keep trying: "+err.Error())
		} else {
			tell(config.Unreadable)
		}
	}
	link.Offered = func(tools int, unused []string) {
		tell(config.Published, fmt.Sprintf("the backend %s offers its tools: %d", adapter.Name, tools))
		tell(config.UnusedOption, unused...)
	}
	// Each renewal of a lease reports this again, and always from one goroutine.
	var refused string
	link.Refused = func(reasons []string) {
		if text := strings.Join(reasons, "; "); text != refused {
			refused = text
			tell(config.NotPublished, text)
		}
	}
	return link
}
