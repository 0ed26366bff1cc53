package testenv

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// nginxConfig has one process, so that one turn order holds for all
// connections and nothing outlives a kill. It never repeats a POST that was sent.
const nginxConfig = `
daemon off;
error_log stderr;
# Only root heeds this. The default group, "nobody", does not exist everywhere.
user root root;
master_process off;
pid nginx.pid;
events { worker_connections 1000; }
http {
  access_log off;
  client_body_temp_path body;
  proxy_temp_path proxy;
  fastcgi_temp_path fastcgi;
  uwsgi_temp_path uwsgi;
  scgi_temp_path scgi;
  %s
}
`

// These find the block in docs/fleet.md, and in it the lines that name addresses.
var (
	documentedBlock = regexp.MustCompile("(?s)```nginx\n(.*?)```")
	upstreamLines   = regexp.MustCompile(`(?:  server 127\.0\.0\.1:\d+(.*)\n)+`)
	listenLine      = regexp.MustCompile(`listen [\d.:]+`)
)

// StartNginx runs the round-robin balancer of docs/fleet.md at address, which comes from [Address].
// It passes over an upstream that refuses the connection.
func StartNginx(t testing.TB, address string, upstreams ...string) *Process {
	t.Helper()
	block := documentedBlock.FindStringSubmatch(ReadFile(t, Path(t, "docs/fleet.md")))
	if block == nil || !upstreamLines.MatchString(block[1]) {
		t.Fatal("docs/fleet.md has no nginx block with upstream servers")
	}
	var servers strings.Builder
	for _, upstream := range upstreams {
		fmt.Fprintf(&servers, "server %s${1}\n", upstream)
	}
	documented := listenLine.ReplaceAllString(upstreamLines.ReplaceAllString(block[1], servers.String()), "listen "+address)
	config := WriteFile(t, "nginx.conf", fmt.Sprintf(nginxConfig, documented))
	nginx := Start(t, Program(t, "nginx"), "-p", filepath.Dir(config), "-c", config, "-e", "stderr")
	nginx.WaitListening(address)
	return nginx
}
