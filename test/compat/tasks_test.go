//go:build compat

package compat

import (
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestToolsWithTasksWorkInAFleetWithTheRelease(t *testing.T) {
	t.Parallel()
	sides := startFleet(t, [2]version{released(), today(t)}, "alice", "")
	old, current := sides[0], sides[1]
	// The instance tries the release's frontend first, which takes no reports.
	testenv.Start(t, testenv.Build(t, "test/fleet/backend"), "-jobs", "-register", old.frontend.Registry+","+current.frontend.Registry)
	for _, s := range sides {
		s.frontend.WaitInstances(3)
	}
	current.StartTask("job", "{}").Await(`"status":"completed"`, "structuredContent")
	for _, c := range []fronttest.Client{old.Client, old.WithTasks()} {
		c.Call("job", `{"checkpoints":true}`).Succeeded("structuredContent").Lacks("taskId")
	}
	current.WithTasks().Call(old.name, `{"number":7}`).Succeeded(`"number":7`)
}
