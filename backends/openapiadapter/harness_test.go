package openapiadapter_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/internal/httptool/tooltest"
	mcpfrontv1 "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const pets = "testdata/pets.yaml"

// start returns an adapter that has tried once to load its document.
func start(t testing.TB, config openapiadapter.Config, options adapter.Options) *adapter.Adapter {
	t.Helper()
	if options.Logger == nil {
		options.Logger = slog.New(slog.DiscardHandler)
	}
	a, err := openapiadapter.New("api", config, options)
	if err != nil {
		t.Fatal(err)
	}
	fronttest.Run(t, a.Run)
	<-a.Loaded()
	return a
}

// connect puts a frontend before an adapter.
func connect(t *testing.T, config openapiadapter.Config, options adapter.Options) *tooltest.Client {
	t.Helper()
	a := start(t, config, options)
	if err := a.Err(); err != nil {
		t.Fatal(err)
	}
	return tooltest.Serve(t, frontend.Config{Embedded: []frontend.Backend{a.Backend()}}, nil)
}

func listen(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// offer is what a document gives, by name.
type offer struct {
	tools   map[string]*mcpfrontv1.Tool
	skipped map[string]string
}

func offerOf(a *adapter.Adapter) offer {
	o, manifest := offer{map[string]*mcpfrontv1.Tool{}, map[string]string{}}, a.Backend().Manifest()
	for _, tool := range manifest.GetTools() {
		o.tools[tool.GetName()] = tool
	}
	for _, omission := range manifest.GetSkipped() {
		o.skipped[omission.GetName()] = omission.GetReason()
	}
	return o
}

// load reads a document's text, for an API that is never called.
func load(t testing.TB, text string) *adapter.Adapter {
	t.Helper()
	return start(t, openapiadapter.Config{Spec: testenv.WriteFile(t, "api.yaml", text), BaseURL: "http://api.invalid"}, adapter.Options{})
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is not in %q", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s is in %q", part, text)
		}
	}
}
