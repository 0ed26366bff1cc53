package deploy_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const composeFolder = "../../deploy/compose/"

// nginxMain stands in for the image's main file, which includes ours. Its user counts only for root.
const nginxMain = `user root root; daemon off; master_process off; pid pid; error_log stderr; events {}
http { access_log off; client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
%s }`

type composeService struct {
	Command     []string          `yaml:"command"`
	Ports       []string          `yaml:"ports"`
	Environment map[string]string `yaml:"environment"`
}

// composeServices reads the Compose file. Each variable of .env has its own name in a long value.
func composeServices(t *testing.T, moves *strings.Replacer) map[string]composeService {
	t.Helper()
	text := regexp.MustCompile(`\$\{(\w+):\?[^}]*}`).ReplaceAllString(testenv.ReadFile(t, composeFolder+"compose.yaml"), "${1}_value_${1}_value_${1}_value")
	var file struct {
		Services map[string]composeService `yaml:"services"`
	}
	fronttest.Check(t, yaml.Unmarshal([]byte(moves.Replace(text)), &file))
	return file.Services
}

func TestComposePublishesOnLoopbackOnly(t *testing.T) {
	published := 0
	for name, service := range composeServices(t, strings.NewReplacer()) {
		for _, port := range service.Ports {
			published++
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
	}
	if published == 0 {
		t.Error("no port is published")
	}
}

// The services run as processes, with loopback addresses in place of their names.
func TestComposeFleetServesTheDemo(t *testing.T) {
	t.Parallel()
	var traced atomic.Bool
	viewer := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		traced.CompareAndSwap(false, r.URL.Path == "/v1/traces")
	}))
	t.Cleanup(viewer.Close)
	entry, redis := testenv.Address(t), testenv.Address(t)
	frontends := map[string]*testenv.Frontend{"frontend-1": testenv.NewFrontend(t), "frontend-2": testenv.NewFrontend(t)}
	pairs := []string{
		"http://jaeger:4318", viewer.URL, "redis:6379", redis, `"6379"`, `"` + testenv.Port(redis) + `"`,
		"0.0.0.0:9100", "127.0.0.1", "listen 9000", "listen " + entry, "127.0.0.11", testenv.Address(t),
	}
	for name, frontend := range frontends {
		pairs = append(pairs, name+":9000", frontend.MCP, name+":9001", frontend.Registry)
	}
	moves := strings.NewReplacer(pairs...)
	services := composeServices(t, moves)
	start := func(name, config string) *testenv.Process {
		env := []string{"OTEL_BSP_SCHEDULE_DELAY=50"}
		for key, value := range services[name].Environment {
			env = append(env, key+"="+value)
		}
		line := strings.ReplaceAll(strings.Join(services[name].Command, "\x00"), "/etc/mcpfront/mcpfront.yaml", config)
		return startContainer(t, strings.Split(line, "\x00"), env)
	}

	start("redis", "").WaitListening(redis)
	for name, frontend := range frontends {
		listens := strings.NewReplacer("0.0.0.0:9000", frontend.MCP, "0.0.0.0:9001", frontend.Registry, "0.0.0.0:9002", frontend.Admin)
		config := listens.Replace(moves.Replace(testenv.ReadFile(t, composeFolder+"mcpfront.yaml")))
		frontend.Process = start(name, testenv.WriteFile(t, "mcpfront.yaml", config))
		frontend.WaitReady()
	}
	start("demo", "")
	config := testenv.WriteFile(t, "nginx.conf", fmt.Sprintf(nginxMain, moves.Replace(testenv.ReadFile(t, composeFolder+"nginx.conf"))))
	testenv.Start(t, testenv.Program(t, "nginx"), "-p", filepath.Dir(config), "-c", config, "-e", "stderr").WaitListening(entry)

	balanced := newClient(t, entry, services["frontend-1"].Environment["CLIENT_TOKEN"])
	balanced.waitForDemo()
	balanced.wantTokenRequired()
	testenv.Eventually(t, func() error {
		if !traced.Load() {
			return errors.New("no trace has reached the viewer")
		}
		return nil
	})
	frontends["frontend-1"].Kill()
	balanced.waitForDemo()
}
