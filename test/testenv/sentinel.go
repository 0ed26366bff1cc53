package testenv

import (
	"fmt"
	"testing"
)

// Sentinel is a master and its replica, watched by one sentinel.
type Sentinel struct {
	// Master is the server that starts as the master.
	Master *Redis

	watcher *Redis
}

// StartSentinel returns once a failover is possible. Both data nodes get the
// further lines of redis.conf.
func StartSentinel(t testing.TB, config ...string) *Sentinel {
	t.Helper()
	config = append(config, "repl-diskless-sync-delay 0")
	s := &Sentinel{Master: StartRedis(t, config...)}
	port := Port(s.Master.Address)
	StartRedis(t, append(config, "replicaof 127.0.0.1 "+port)...)
	s.Master.waitReply("state=online", "info", "replication")
	s.watcher = startRedis(t, []string{
		fmt.Sprintf("sentinel monitor main 127.0.0.1 %s 1", port),
		"sentinel down-after-milliseconds main 2000",
		"sentinel failover-timeout main 4000",
	}, "--sentinel")
	s.watcher.waitReply("master-link-status ok", "sentinel", "replicas", "main")
	return s
}

// URL is the value of a frontend's "redis" setting.
func (s *Sentinel) URL() string { return "redis+sentinel://" + s.watcher.Address + "/main" }

// Failover promotes the replica while the master is still up. The old master
// goes on as a master for some seconds, until the sentinel demotes it.
func (s *Sentinel) Failover() {
	s.watcher.t.Helper()
	s.watcher.waitReply("OK", "sentinel", "failover", "main")
	s.WaitPromoted()
}

// WaitPromoted waits until the sentinel has announced the replica as the master.
func (s *Sentinel) WaitPromoted() {
	s.watcher.t.Helper()
	s.watcher.WaitLog("+switch-master")
}
