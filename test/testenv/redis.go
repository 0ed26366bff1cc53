package testenv

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/mcpfront/mcpfront/internal/redisurl"
)

// Redis is one redis-server that keeps nothing on disk.
type Redis struct {
	*Process
	Address string
	// Client is for the test's own commands, as the default user.
	Client *redis.Client

	t      testing.TB
	config string
	args   []string
}

// StartRedis runs a server, with any further lines of redis.conf.
func StartRedis(t testing.TB, config ...string) *Redis {
	t.Helper()
	return startRedis(t, append(config, `save ""`, "loglevel warning"))
}

func startRedis(t testing.TB, config []string, args ...string) *Redis {
	t.Helper()
	r := &Redis{Address: Address(t), t: t, args: args}
	r.config = fmt.Sprintf("bind 127.0.0.1\nport %s\n%s\n", Port(r.Address), strings.Join(config, "\n"))
	r.Client = OpenRedis(t, r.URL()).(*redis.Client)
	r.Restart()
	return r
}

// OpenRedis returns a client that is closed when the test ends.
func OpenRedis(t testing.TB, url string) redis.UniversalClient {
	t.Helper()
	client, err := redisurl.Open(url, nil)
	check(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

// URL is the value of a frontend's "redis" setting.
func (r *Redis) URL() string { return "redis://" + r.Address }

// Restart kills the server if it runs, and starts it empty at the same address.
func (r *Redis) Restart() {
	r.t.Helper()
	if r.Process != nil {
		r.Kill()
	}
	config := WriteFile(r.t, "redis.conf", fmt.Sprintf("dir %q\n%s", r.t.TempDir(), r.config))
	r.Process = Start(r.t, Program(r.t, "redis-server"), append([]string{config}, r.args...)...)
	r.WaitListening(r.Address)
	r.WaitUntil(func() error { return r.Client.Ping(r.t.Context()).Err() })
}

// Freeze stops the server with its connections open, as a hung machine would.
func (r *Redis) Freeze() { r.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen server go on.
func (r *Redis) Thaw() { r.Signal(syscall.SIGCONT) }

// Do runs a command that must succeed.
func (r *Redis) Do(args ...any) *redis.Cmd {
	r.t.Helper()
	command := r.Client.Do(r.t.Context(), args...)
	if err := command.Err(); err != nil {
		r.t.Fatalf("%v at %s: %v", args, r.Address, err)
	}
	return command
}

// waitReply waits until a command's reply, printed, holds text.
func (r *Redis) waitReply(text string, args ...any) {
	r.t.Helper()
	r.WaitUntil(func() error {
		reply, err := r.Client.Do(r.t.Context(), args...).Result()
		if err == nil && !strings.Contains(fmt.Sprint(reply), text) {
			return fmt.Errorf("%v at %s has no %q: %v", args, r.Address, text, reply)
		}
		return err
	})
}
