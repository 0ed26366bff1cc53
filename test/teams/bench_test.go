package teams_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// BenchmarkLabel times the way from a Service's label to a call of its tool, on a replica with Redis and that many other Services.
func BenchmarkLabel(b *testing.B) {
	kube := testenv.StartKube(b)
	for _, others := range []int{10, 1000} {
		b.Run(fmt.Sprint(others), func(b *testing.B) {
			m := newTeam(b, kube, fmt.Sprint("n", others))
			for i := range others {
				m.api(fmt.Sprint("s", i), "[]").Expose("openapi: {}")
			}
			// The first replica of a new Redis waits for others to fill that.
			fleet := testenv.FleetConfig(testenv.StartRedis(b).URL())
			newSite(b).serve(fleet)
			began := time.Now()
			m.serve(fleet + m.watching())
			ready := time.Since(began)
			var took []float64
			for b.Loop() {
				service, tool := m.api(fmt.Sprint("new", len(took)), "[]"), fmt.Sprintf(`"name":"new%d_get"`, len(took))
				began = time.Now()
				service.Expose("openapi: {}")
				for _, err := m.client.Request("tools/call", tool); err != nil; _, err = m.client.Request("tools/call", tool) {
					if time.Sleep(time.Millisecond); time.Since(began) > testenv.Patience {
						b.Fatal(err)
					}
				}
				took = append(took, time.Since(began).Seconds()*1000)
			}
			resident, err := strconv.ParseFloat(string(regexp.MustCompile(`(?m)^process_resident_memory_bytes (.+)`).FindSubmatch(m.AdminPage("/metrics"))[1]), 64)
			fronttest.Check(b, err)
			slices.Sort(took)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(took[len(took)/2], "median-ms")
			b.ReportMetric(took[len(took)-1], "longest-ms")
			b.ReportMetric(ready.Seconds(), "ready-s")
			b.ReportMetric(resident/(1<<20), "resident-MiB")
		})
	}
}
