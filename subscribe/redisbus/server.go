package redisbus

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// server is what differs between plain and sharded pub/sub.
type server struct {
	lanes       int
	open        func(ctx context.Context, channels ...string) *redis.PubSub
	publish     func(ctx context.Context, channel string, message any) *redis.IntCmd
	subscribe   subscriptionCommand
	unsubscribe subscriptionCommand
	// relocate asks, in the background, which nodes hold the slots now.
	relocate func(context.Context)
}

type subscriptionCommand func(*redis.PubSub, context.Context, ...string) error

func newServer(client redis.UniversalClient) server {
	if cluster, ok := client.(*redis.ClusterClient); ok {
		return server{
			lanes:       clusterLanes,
			open:        cluster.SSubscribe,
			publish:     cluster.SPublish,
			subscribe:   (*redis.PubSub).SSubscribe,
			unsubscribe: (*redis.PubSub).SUnsubscribe,
			relocate:    cluster.ReloadState,
		}
	}
	return server{
		lanes:       1,
		open:        client.Subscribe,
		publish:     client.Publish,
		subscribe:   (*redis.PubSub).Subscribe,
		unsubscribe: (*redis.PubSub).Unsubscribe,
		relocate:    func(context.Context) {},
	}
}
