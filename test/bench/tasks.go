//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	goredis "github.com/redis/go-redis/v9"

	library "github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

const runningTasks = 10_000

// taskRequest is [server.request] from a client with the tasks extension.
func (s *server) taskRequest(method, name, members string) []byte {
	return s.requestWith(`{"extensions":{"io.modelcontextprotocol/tasks":{}}}`, method, name, members)
}

// tasks runs many tasks on one instance of the library, which is in this process.
func (b *bench) tasks() {
	heading(fmt.Sprintf("%d running tasks, on one frontend with Redis", runningTasks))
	redis, config := b.startRedis()
	s := b.startServing("a small call", fmt.Sprintf("%smax_tasks_per_caller: %d\n", config, runningTasks))
	client := goredis.NewClient(&goredis.Options{Addr: redis.address})
	defer client.Close()
	redisBytes := func() float64 {
		return figure(must(client.Info(context.Background(), "memory").Result()), "used_memory:")
	}
	finish, running, leave := s.joinWaiter()
	defer leave()

	before := redisBytes()
	ids := make([]string, runningTasks)
	start := s.taskRequest("tools/call", "wait", `"name":"wait","arguments":`+work.Arguments+",")
	idPattern := regexp.MustCompile(`"taskId":"([^"]+)"`)
	show("the frontend's CPU to start one", series{s.spent(func() int {
		s.each(runningTasks, func(c *connection, i int) {
			answer := c.exchange(start)
			found := idPattern.FindSubmatch(answer)
			if found == nil {
				check(fmt.Errorf("a call that is to be a task gets %.300s", answer))
			}
			ids[i] = string(found[1])
		})
		return runningTasks
	})}, "µs")
	get := func(i int) []byte { return s.taskRequest("tasks/get", ids[i], fmt.Sprintf(`"taskId":%q,`, ids[i])) }
	// pollAll returns once every task has been seen with this text.
	pollAll := func(want string) {
		s.each(runningTasks, func(c *connection, i int) {
			await(func() error {
				if answer := c.exchange(get(i)); !bytes.Contains(answer, []byte(want)) {
					return fmt.Errorf("a task lacks %s: %.300s", want, answer)
				}
				return nil
			})
		})
	}
	pollAll(`"statusMessage":"waiting"`)
	show("Redis's memory for each", series{(redisBytes() - before) / runningTasks}, "B")

	// Two leases, so that a task whose renewals came too late would be lost.
	const quiet = 20 * time.Second
	frontendBefore, redisBefore := s.cpu(), redis.cpu()
	time.Sleep(quiet)
	show("keeping all alive: the frontend's CPU", series{100 * (s.cpu() - frontendBefore).Seconds() / quiet.Seconds()}, "%")
	show("keeping all alive: Redis's CPU", series{100 * (redis.cpu() - redisBefore).Seconds() / quiet.Seconds()}, "%")

	poll, _ := s.newJob(get(0))
	poll.stable = bytes.Index(poll.answer, []byte(`"pollIntervalMs"`)) // That grows with the task's age.
	poll.server = &server{process: s.process, name: "a poll", address: s.address}
	both := b.costs(connections, s.smallCall(), poll)
	show("a poll / a small call", both[1].over(both[0]), "")
	show("a poll: Redis's CPU", series{redis.spent(func() int { return poll.flood(connections, b.span) })}, "µs")
	if count := running.Load(); count != runningTasks {
		check(fmt.Errorf("the tool has run %d times", count))
	}
	finish()
	pollAll(`"status":"completed"`)
}

// joinWaiter registers a backend whose one tool saves a checkpoint, and then waits until finish is called. runs counts its runs.
func (s *server) joinWaiter() (finish func(), runs *atomic.Int64, leave func()) {
	finished, waiter := make(chan struct{}), library.New("waiter")
	runs = &atomic.Int64{}
	library.AddTool(waiter, library.Tool{Name: "wait", Task: library.MayBeTask}, func(ctx context.Context, _ work.Query) (string, error) {
		runs.Add(1)
		library.Progress(ctx, 1, 2, "waiting")
		if err := library.SaveCheckpoint(ctx, []byte("step 1")); err != nil {
			return "", err
		}
		select {
		case <-finished:
		case <-ctx.Done():
		}
		return "done", ctx.Err()
	})
	ctx, stop := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() {
		check(waiter.Serve(ctx, library.Config{Register: []string{s.registryAddress}, Logger: slog.New(slog.DiscardHandler)}))
	})
	await(func() error {
		if page, err := s.get("/status.json"); err != nil || !bytes.Contains([]byte(page), []byte(`"wait"`)) {
			return fmt.Errorf("the tool is not published: %w", err)
		}
		return nil
	})
	return func() { close(finished) }, runs, func() {
		stop()
		serving.Wait()
	}
}

// each calls do for every number below count, spread over the usual number of connections.
func (s *server) each(count int, do func(*connection, int)) {
	var workers sync.WaitGroup
	for first := range connections {
		workers.Go(func() {
			c := s.connect()
			defer c.Close()
			for i := first; i < count; i += connections {
				do(c, i)
			}
		})
	}
	workers.Wait()
}
