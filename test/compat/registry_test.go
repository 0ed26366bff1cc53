//go:build compat

package compat

import (
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

// A crashed backend stays listed for longer than the test waits, so only the deregistration can withdraw it.
func TestDeregistrationCrosses(t *testing.T) {
	bothWays(t, "crash_grace: 10m", func(_ *testing.T, from, to side) {
		from.backend.Stop()
		from.WaitTools(to.name)
		to.WaitTools(to.name)
	})
}

func TestMixedFleetPutsALostKeyBack(t *testing.T) {
	bothWays(t, "", func(_ *testing.T, from, _ side) {
		from.frontend.Stop()
		from.redis.Do("del", "mcpfront:v1:{registry}:changes")
		testenv.StartFrontends(from.config, from.frontend)
		from.WaitTools("released", "today")
	})
}
