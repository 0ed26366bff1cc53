package openapiadapter_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// etcdModule holds the Swagger document of etcd's JSON gateway.
const (
	etcdModule = "go.etcd.io/etcd/v3@v3.5.21"
	etcdSum    = "h1:a+25mPSFUiI4qTcpj6M4OO3NukKdBuVPl5uLF79nCPk="
)

func etcdDocument(t *testing.T) string {
	download := exec.CommandContext(t.Context(), "go", "mod", "download", "-json", etcdModule)
	download.Dir = t.TempDir()
	output, err := download.Output()
	if err != nil {
		testenv.Skip(t, "cannot download "+etcdModule+": "+string(output))
	}
	var module struct{ Dir, Sum string }
	if err := json.Unmarshal(output, &module); err != nil || module.Sum != etcdSum {
		t.Fatalf("got %s: %v", output, err)
	}
	return filepath.Join(module.Dir, "Documentation/dev-guide/apispec/swagger/rpc.swagger.json")
}

func TestEtcd(t *testing.T) {
	etcd, spec := testenv.Program(t, "etcd"), etcdDocument(t)
	address, peer := testenv.Address(t), "http://"+testenv.Address(t)
	testenv.Start(t, etcd, "--data-dir", t.TempDir(), "--enable-grpc-gateway", "--initial-cluster", "default="+peer,
		"--listen-client-urls", "http://"+address, "--advertise-client-urls", "http://"+address,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer).WaitListening(address)
	client := connect(t, openapiadapter.Config{Spec: spec, BaseURL: "http://" + address}, adapter.Options{})

	const lease = `"9007199254740993123"`
	client.Succeeds("Lease_LeaseGrant", `{"ID":`+lease+`,"TTL":"600"}`, `"ID":`+lease)
	client.Succeeds("KV_Put", `{"key":"Zm9v","value":"YmFy","lease":`+lease+`}`, `"revision":"2"`)
	// A transaction within a transaction lies beyond the published schema.
	result := client.Succeeds("KV_Txn", `{"success":[{"request_txn":{"success":[{"request_range":{"key":"Zm9v"}}]}}]}`,
		`"value":"YmFy"`, `"lease":`+lease)
	structured, _ := json.Marshal(result.StructuredContent)
	fronttest.Contains(t, string(structured), `"succeeded":true`)
	fronttest.Lacks(t, string(structured), "_unexpected")
	client.Fails("KV_Txn", `{"success":[{"request_txn":{"compare":[{"result":"NEARLY"}]}}]}`, "success.0.request_txn.compare.0.result")
	fronttest.Contains(t, fronttest.Text(client.Fails("KV_Put", `{"key":"Zm9v","lease":"7"}`)), "requested lease not found")
}
