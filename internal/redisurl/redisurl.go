// Package redisurl turns one URL into a client of a standalone Redis, of a
// master watched by Sentinel, or of a Cluster:
//
//	redis://[user:password@]host[:6379][/db]
//	redis+sentinel://[user:password@]host[:26379][,host...]/master[/db]
//	redis+cluster://[user:password@]host[:6379][,host...]
//
// "rediss" in place of "redis" adds TLS. The user and password are always those
// of the data nodes; the options sentinel_username and sentinel_password log in
// to the sentinels. The option timeout bounds each dial, read and write.
package redisurl

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Open returns a client for url, and dials nothing. tlsConfig, which may be
// nil, replaces the defaults of a rediss URL. An error never quotes the URL.
//
// Open sends go-redis's own process-wide log, which has a line for each failed
// dial, to the debug level of [slog.Default].
func Open(url string, tlsConfig *tls.Config) (redis.UniversalClient, error) {
	target, err := parse(url)
	if err != nil {
		return nil, fmt.Errorf("the Redis URL %w", err)
	}
	options := &target.options
	if target.secure {
		options.TLSConfig = clientTLS(tlsConfig, options.Addrs)
	} else if tlsConfig != nil {
		return nil, errors.New(`TLS is set up for Redis, but the Redis URL does not start with "rediss"`)
	}
	options.ContextTimeoutEnabled = true
	// Callers have their own retries. This one replaces a pooled connection that has died.
	options.MaxRetries = 1
	options.DialerRetries = 1
	// These keep the handshake to HELLO, so that an ACL need allow nothing more.
	options.Protocol = 2
	options.DisableIdentity = true
	options.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	quietLibrary()
	return redis.NewUniversalClient(options), nil
}

// clientTLS expects every node to have a certificate for the URL's host, as
// managed services do. With several hosts, each node is checked against the
// address at which it is reached.
func clientTLS(base *tls.Config, addresses []string) *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if base != nil {
		config = base.Clone()
	}
	if config.ServerName == "" && len(addresses) == 1 {
		config.ServerName, _, _ = net.SplitHostPort(addresses[0])
	}
	return config
}

var quietLibrary = sync.OnceFunc(func() { redis.SetLogger(debugLog{}) })

type debugLog struct{}

func (debugLog) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, "go-redis", "message", fmt.Sprintf(format, args...))
}
