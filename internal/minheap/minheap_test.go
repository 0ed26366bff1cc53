package minheap

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestHeapHasItsLeastSizeOnlyWhileLittleIsLive(t *testing.T) {
	await := func(name string, least, most uint64) {
		t.Helper()
		testenv.Eventually(t, func() error {
			runtime.GC()
			sample := []metrics.Sample{{Name: name}}
			if metrics.Read(sample); sample[0].Value.Uint64() < least || sample[0].Value.Uint64() > most {
				return fmt.Errorf("%s is %d, want %d to %d", name, sample[0].Value.Uint64(), least, most)
			}
			return nil
		})
	}
	Keep()
	for _, live := range []int{0, leastBytes / 4, leastBytes, 0} {
		held := make([]byte, live)
		if live < leastBytes {
			await("/gc/heap/goal:bytes", leastBytes*9/10, leastBytes*11/10)
		} else {
			await("/gc/gogc:percent", 100, 100)
		}
		runtime.KeepAlive(held)
	}
}

func TestSmallMemoryLimitLeavesTheCollectorAsItIs(t *testing.T) {
	if got := percent(leastWithin(16<<20), 1<<20, 1<<20); got != 100 {
		t.Errorf("the percentage is %d", got)
	}
}
