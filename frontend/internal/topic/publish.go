package topic

import (
	"context"
	"time"

	"github.com/mcpfront/mcpfront/subscribe"
)

const publishTimeout = 2 * time.Second

// Publish sends a message to the fleet, and gives up on a bus that does not take it in time.
func Publish(ctx context.Context, hub *subscribe.Hub, name string, data []byte) error {
	ctx, cancel := context.WithTimeout(ctx, publishTimeout)
	defer cancel()
	return hub.Publish(ctx, name, data)
}
