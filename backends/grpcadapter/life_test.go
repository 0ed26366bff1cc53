package grpcadapter_test

import (
	"fmt"
	"net"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestDNSIsAskedAgainAtEachRefresh(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has more than one loopback address")
	}
	t.Parallel()
	port, hosts := testenv.Port(testenv.Address(t)), []string{"127.0.0.1", "127.0.0.2", "127.0.0.3"}
	var calls [3]atomic.Int64
	for i, host := range hosts {
		startShop(t, net.JoinHostPort(host, port), []string{"shop.Stock"},
			grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
				if info.FullMethod == "/shop.Stock/Echo" {
					calls[i].Add(1)
				}
				return handle(server, stream)
			}))
	}
	dns := testenv.StartDNS(t, hosts[0])
	front := adapt(t, grpcadapter.Config{Target: "dns://" + dns.Address + "/shop.test.:" + port}, adapter.Options{Refresh: 100 * time.Millisecond}, none)
	front.Succeeds("Stock_Echo", `{}`)

	dns.Set(hosts...)
	testenv.Eventually(t, func() error {
		if front.Succeeds("Stock_Echo", `{}`); calls[1].Load() == 0 || calls[2].Load() == 0 {
			return fmt.Errorf("the addresses got %d, %d and %d calls", calls[0].Load(), calls[1].Load(), calls[2].Load())
		}
		return nil
	})

	// A name that has lost all its addresses leaves the connections alone.
	dns.Set()
	for until := dns.Queries.Load() + 3; dns.Queries.Load() < until; {
		front.Succeeds("Stock_Echo", `{}`)
	}
}

func TestUnauthenticatedCallsMakeAServiceWithADescriptorSetFail(t *testing.T) {
	t.Parallel()
	address := testenv.Address(t)
	startShop(t, address, nil)
	set := testenv.WriteFile(t, "set.binpb", encodeSet(t, compile(t, "testdata", "shop.proto")))
	front := adapt(t, grpcadapter.Config{Target: address, DescriptorSet: set}, adapter.Options{}, none)
	front.Fails("Stock_Fail", fmt.Sprintf(`{"count":%d}`, codes.Unauthenticated), "Unauthenticated")
	fronttest.Await(t, front.Health, "failing", "credentials")
	front.Succeeds("Stock_Echo", `{}`)
	fronttest.Await(t, front.Health, "healthy")
}
