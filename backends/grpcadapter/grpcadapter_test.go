package grpcadapter_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/grpcadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

var none frontend.BackendSettings

func TestValuesArriveWhole(t *testing.T) {
	t.Parallel()
	front := adaptShop(t, adapter.Options{}, none)
	fronttest.Contains(t, front.Call("Stock_Echo", `{"id":18446744073709551615}`), `{"name":"","count":0,"id":"18446744073709551615"}`)
	fronttest.Contains(t, front.Call("Stock_Echo", `{"id":18446744073709551616}`), "isError: ", "field id")
	// No service imports the first type, so reflection is asked for it. Nobody knows the second.
	fronttest.Contains(t, front.Call("Stock_Pack", `{"name":"gifts.Card"}`), `{"@type":"type.googleapis.com/gifts.Card","greeting":"hi"}`)
	fronttest.Contains(t, front.Call("Stock_Pack", `{"name":"lost.Type"}`), `{"@type":"type.googleapis.com/lost.Type"`)
}

func TestOnlyStatusesThatACallerCanFixAreShown(t *testing.T) {
	t.Parallel()
	front := adaptShop(t, adapter.Options{}, none)
	for code := codes.Canceled; code <= codes.Unauthenticated; code++ {
		got := front.Call("Stock_Fail", fmt.Sprintf(`{"count":%d}`, code))
		hidden := "words"
		switch code {
		case codes.Canceled, codes.Unknown, codes.Internal, codes.DataLoss:
			fronttest.Contains(t, got, "failed: ", "reference")
		case codes.Unavailable, codes.DeadlineExceeded:
			fronttest.Contains(t, got, "isError: ", "outcome is unknown")
		case codes.Unimplemented:
			fronttest.Contains(t, got, "isError: Unimplemented")
		default:
			fronttest.Contains(t, got, "isError: "+code.String()+": the service's words\n- count: must be even")
			hidden = "stack"
		}
		if strings.Contains(got, hidden) {
			t.Errorf("%s shows too much: %s", code, got)
		}
	}
}

func TestStreamEndsAtEachLimitWithWhatArrived(t *testing.T) {
	t.Parallel()
	front := adaptShop(t, adapter.Options{MaxMessageBytes: 64 << 10}, frontend.BackendSettings{Timeout: 4 * time.Second})
	if got := front.Call("Stock_Watch", `{}`); got != `{"messages":[]}` {
		t.Errorf("an empty stream: %s", got)
	}
	if got := front.Call("Stock_Watch", `{"count":100}`); strings.Count(got, "name") != 100 || strings.Contains(got, "truncated") {
		t.Errorf("a stream of just the limit: %s", got)
	}
	fronttest.Contains(t, front.Call("Stock_Watch", `{"count":2000000000}`), "more than 100 messages")
	fronttest.Contains(t, front.Call("Stock_Watch", `{"count":1,"name":"hang"}`), `"name":"hang"`, "time (timeout) was up")
	fronttest.Contains(t, front.Call("Stock_Watch", `{"count":1,"name":"fail"}`), "isError: OutOfRange", `Messages before the error: [{"name":"fail"`)
	fronttest.Contains(t, front.Call("Stock_Watch", `{"count":9,"name":"`+strings.Repeat("x", 20<<10)+`"}`), `{"name":"xx`, "more than 65536 bytes (max_message_bytes)")
	fronttest.Contains(t, front.Call("Stock_Echo", `{"name":"`+strings.Repeat("x", 70<<10)+`"}`), "isError: The call ran", "max_message_bytes")
}

func TestDeclaredEffectsBecomeAnnotationsAndDecideReadOnly(t *testing.T) {
	t.Parallel()
	if hints := adaptShop(t, adapter.Options{}, none).Tool("Stock_Fail").Annotations; !hints.IdempotentHint || hints.ReadOnlyHint {
		t.Errorf("an idempotent method: %+v", hints)
	}
	front := adaptShop(t, adapter.Options{
		ReadOnly:     true,
		Rename:       map[string]string{"shop.Stock/Echo": "echo"},
		Descriptions: map[string]string{"echo": "Says it again."},
	}, frontend.BackendSettings{Prefix: "s_"})
	if got := front.ToolNames(); got != "s_Stock_Metadata s_echo" {
		t.Errorf("tools: %s", got)
	}
	fronttest.Contains(t, front.Tool("s_echo").Description, "Says it again.")
	fronttest.Contains(t, front.Call("s_echo", `{"count":2}`), `"count":2`)
	fronttest.Contains(t, front.Call("s_Stock_Watch", `{}`), "failed: ")
}

func TestHeadersAndTheTraceReachTheService(t *testing.T) {
	t.Parallel()
	const traceID = "4bf92f3577b34da6a3ce929d0e0e4736"
	front := adaptShop(t, adapter.Options{Headers: map[string]string{"x-api-key": "fixed"}},
		frontend.BackendSettings{ForwardHeaders: []string{"X-Tenant", "X-Api-Key", "X-Token-Bin"}})
	client := front.Replica.WithHeaders(http.Header{"X-Tenant": {"acme"}, "X-Api-Key": {"forged"}, "X-Token-Bin": {"aGk="}, "Cookie": {"private"}}).Connect(nil)
	got := client.CallWith(mcp.Meta{"traceparent": "00-" + traceID + "-00f067aa0ba902b7-01"}, "Stock_Metadata", `{}`)
	fronttest.Contains(t, got, "x-tenant:[acme]", "x-api-key:[fixed]", "x-token-bin:[hi]", "traceparent:[00-"+traceID)
	if strings.Contains(got, "private") || strings.Contains(got, "mcpfront-instance") {
		t.Errorf("too much reached the service: %s", got)
	}
	fronttest.Contains(t, front.Replica.With("X-Tenant", "Zoë").Connect(nil).Call("Stock_Metadata", `{}`), "isError: ", "X-Tenant must be printable ASCII")
}

func TestServiceWithTLSAndAKeyIsReached(t *testing.T) {
	t.Parallel()
	certificate, config := testenv.NewCertificate(t), grpcadapter.Config{Target: testenv.Address(t)}
	security, err := credentials.NewServerTLSFromFile(certificate.CertFile, certificate.KeyFile)
	fronttest.Check(t, err)
	startShop(t, config.Target, []string{"shop.Stock"}, grpc.Creds(security),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			if len(metadata.ValueFromIncomingContext(stream.Context(), "authorization")) == 0 {
				return status.Error(codes.Unauthenticated, "no key")
			}
			return handle(server, stream)
		}))
	fronttest.Contains(t, adapt(t, config, adapter.Options{}, none).Skipped(), "cannot load the service")
	options := adapter.Options{TLS: &tls.Config{}}
	fronttest.Contains(t, adapt(t, config, options, none).Skipped(), "certificate")
	options.TLS = &tls.Config{RootCAs: certificate.Pool}
	fronttest.Contains(t, adapt(t, config, options, none).Skipped(), "Unauthenticated", "no key")
	options.Headers = map[string]string{"Authorization": "Bearer key"}
	fronttest.Contains(t, adapt(t, config, options, none).Call("Stock_Echo", `{"count":1}`), `"count":1`)
}

func TestAdapterFollowsAServiceThatStartsLateAndIsRedeployed(t *testing.T) {
	t.Parallel()
	address := testenv.Address(t)
	front := adapt(t, grpcadapter.Config{Target: address}, adapter.Options{Refresh: time.Hour}, none)
	fronttest.Contains(t, front.Skipped(), "shop: cannot load the service", "connection refused")

	first := startShop(t, address, []string{"shop.Stock"})
	fronttest.Await(t, front.ToolNames, "Stock_Echo")
	if skipped := front.Skipped(); skipped != "" {
		t.Errorf("still skipped: %s", skipped)
	}

	first.Stop()
	fronttest.Await(t, front.Skipped, "connection refused")
	fronttest.Contains(t, front.Call("Stock_Watch", `{}`), "isError: ", "did not run")

	heard := fronttest.NewLog(t)
	front.Replica.Connect(heard.Options())
	startShop(t, address, []string{"shop.Stock", "gifts.Gifts", "lost.Service"})
	fronttest.Await(t, front.ToolNames, "Gifts_Echo")
	fronttest.Await(t, heard.String, "tools changed")
	fronttest.Contains(t, front.Call("Gifts_Echo", `{"greeting":"hello"}`), `{"greeting":"hello"}`)
	fronttest.Contains(t, front.Skipped(), "lost.Service: reflection does not describe it")
}

func TestDescriptorSetIsReadAgainAndAMissingImportCostsOnlyItsMethods(t *testing.T) {
	t.Parallel()
	set := testenv.WriteFile(t, "set.binpb", encodeSet(t, compile(t, "testdata", "shop.proto")))
	address := testenv.Address(t)
	front := adapt(t, grpcadapter.Config{Target: address, DescriptorSet: set}, adapter.Options{Refresh: 50 * time.Millisecond}, none)
	fronttest.Contains(t, front.Skipped(), "shop: its tools are listed, but calls fail", "connection refused")
	startShop(t, address, nil)
	fronttest.Await(t, func() string { return "[" + front.Skipped() + "]" }, "[]")
	fronttest.Contains(t, front.Tool("Stock_Echo").Description, "Returns the item that it is given.")
	fronttest.Contains(t, front.ToolNames(), "Stock_Metadata", "Stock_Pack")

	fronttest.Check(t, os.WriteFile(set+".new", []byte(encodeSet(t, compile(t, "testdata", "post.proto"))), 0o600))
	fronttest.Check(t, os.Rename(set+".new", set))
	fronttest.Await(t, front.ToolNames, "Post_Weigh")
	fronttest.Contains(t, front.Skipped(), "Post_Send: the definition of gifts.Card is missing", "Post_Receive: the definition of gifts.Card is missing")
}

func TestBadSettingsAreRefusedByName(t *testing.T) {
	t.Parallel()
	target := grpcadapter.Config{Target: "127.0.0.1:1"}
	for want, test := range map[string]struct {
		config  grpcadapter.Config
		options adapter.Options
	}{
		"target is required":               {},
		"not a URL":                        {config: grpcadapter.Config{Target: "https://orders"}},
		"missing port":                     {config: grpcadapter.Config{Target: "orders"}},
		"max_stream_messages":              {config: grpcadapter.Config{Target: target.Target, MaxStreamMessages: -1}},
		"no such file":                     {config: grpcadapter.Config{Target: target.Target, DescriptorSet: "absent.binpb"}},
		"not a binary FileDescriptorSet":   {config: grpcadapter.Config{Target: target.Target, DescriptorSet: "testdata/shop.proto"}},
		"X-Key must be printable ASCII":    {target, adapter.Options{Headers: map[string]string{"X-Key": "secret\n"}}},
		`rename: "two words"`:              {target, adapter.Options{Rename: map[string]string{"a": "two words"}}},
		`both "a" and "b" would be called`: {target, adapter.Options{Rename: map[string]string{"a": "c", "b": "c"}}},
		"refresh":                          {target, adapter.Options{Refresh: -1}},
	} {
		_, err := grpcadapter.New("shop", test.config, test.options)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
