package backends_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestLastGoodOffersStayInServiceWhileAChangeIsRefused(t *testing.T) {
	for setting, limits := range map[string]frontend.Limits{
		"max_manifest_entries": {MaxManifestEntries: 2}, "max_message_bytes": {MaxMessageBytes: 1 << 20},
	} {
		t.Run(setting, func(t *testing.T) {
			t.Parallel()
			limits.Lease, limits.CrashGrace = 300*time.Millisecond, time.Millisecond
			add := func(b *backends.Backend, name string, size int) {
				backends.AddTool(b, backends.Tool{Name: name, Description: strings.Repeat("x", size)}, func(context.Context, struct{}) (string, error) {
					return "from " + name, nil
				})
			}
			b := backends.New("test")
			add(b, "old", 0)
			front := fronttest.Start(t, frontend.Config{Limits: limits})
			front.Join(b)
			front.WaitTools("old")

			fronttest.Check(t, b.Update(func(draft *backends.Backend) {
				draft.RemoveTool("old")
				add(draft, "a", 0)
				add(draft, "b", 0)
				add(draft, "large", 3<<20)
			}))
			front.Log.Wait("the earlier ones stay in service")
			front.Log.Wait(setting)
			status := fronttest.NewClient(t, "http://"+front.Admin+"/status.json")
			fronttest.Await(t, func() string { return status.Do("GET", "").Line() }, "its latest change is not published")

			// A frontend that knows nothing gets the last good offers too.
			front = front.Replace(frontend.Config{Limits: limits})
			front.WaitTools("old")
			front.Call("old", `{}`).Succeeded("from old")

			b.RemoveTool("large")
			front.WaitTools("a", "b")
			add(b, "large", 3<<20)
			fronttest.Await(t, func() string {
				return fronttest.NewClient(t, "http://"+front.Admin+"/status.json").Do("GET", "").Line()
			}, setting)
			front = front.Replace(frontend.Config{})
			testenv.Eventually(t, func() error {
				_, err := front.Request("tools/call", `"name":"large"`)
				return err
			})
		})
	}
}
