package fronttest

import (
	"context"
	"net"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// OverGRPC is an embedded backend that the frontend calls over gRPC, as it does one that does not use the library.
type OverGRPC struct{ frontend.Backend }

// ServeInProcess hides that the listener offers a direct way.
func (b OverGRPC) ServeInProcess(ctx context.Context, listener net.Listener, registry pb.RegistryServiceClient) error {
	return b.Backend.ServeInProcess(ctx, struct{ net.Listener }{listener}, registry)
}

// overStreams returns a config under which every call takes the kind of stream that [testenv.Streams] names, if it names one.
func overStreams(config frontend.Config) frontend.Config {
	if testenv.Streams() == "" {
		return config
	}
	config.NoStreamReuse, config.Embedded = config.NoStreamReuse || testenv.Streams() == testenv.PerCall, slices.Clone(config.Embedded)
	for i, embedded := range config.Embedded {
		if _, ofLibrary := embedded.(*backends.Backend); ofLibrary {
			config.Embedded[i] = OverGRPC{embedded}
		}
	}
	return config
}

// StartAsGiven is [Start] for a test that chooses the kind of stream itself.
func StartAsGiven(t testing.TB, config frontend.Config) *Replica {
	t.Helper()
	r := launch(t, config, testenv.Listen(t, testenv.AnyPort))
	Receive(t, r.Ready())
	return r
}
