package main

import (
	"log/slog"
	"math"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

func TestRuntimeFollowsTheMemoryLimitOfTheContainer(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	failing := func(err error) memlimit.Provider { return func() (uint64, error) { return 0, err } }
	for name, c := range map[string]struct {
		container  memlimit.Provider
		gomemlimit string
		want       int64
	}{
		"a limit":    {memlimit.Limit(1000 << 20), "", 900 << 20},
		"GOMEMLIMIT": {memlimit.Limit(1000 << 20), "off", math.MaxInt64},
		"no limit":   {failing(memlimit.ErrNoLimit), "", math.MaxInt64},
		"no cgroup":  {failing(memlimit.ErrNoCgroup), "", math.MaxInt64},
	} {
		var log strings.Builder
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
		t.Setenv("GOMEMLIMIT", c.gomemlimit)
		debug.SetMemoryLimit(math.MaxInt64)
		followMemoryLimit(c.container)
		if got := debug.SetMemoryLimit(-1); got != c.want || (log.Len() == 0) != (c.want == math.MaxInt64) {
			t.Errorf("with %s the limit is %d, want %d; the log has %q", name, got, c.want, &log)
		}
	}
}
