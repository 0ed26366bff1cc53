package testenv

import (
	"fmt"
	"path/filepath"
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
  upstream frontends {
    %s
  }
  server {
    listen %s;
    client_max_body_size 16m;
    location / {
      proxy_pass http://frontends;
      proxy_http_version 1.1;
      proxy_set_header Connection close;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }
  }
}
`

// StartNginx runs a round-robin balancer at address, which comes from [Address].
// It passes over an upstream that refuses the connection.
func StartNginx(t testing.TB, address string, upstreams ...string) *Process {
	t.Helper()
	var servers strings.Builder
	for _, upstream := range upstreams {
		fmt.Fprintf(&servers, "server %s max_fails=0; ", upstream)
	}
	config := WriteFile(t, "nginx.conf", fmt.Sprintf(nginxConfig, &servers, address))
	nginx := Start(t, Program(t, "nginx"), "-p", filepath.Dir(config), "-c", config, "-e", "stderr")
	nginx.WaitListening(address)
	return nginx
}
