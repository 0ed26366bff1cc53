//go:build compat

package compat

import (
	"context"
	"fmt"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestResourcesFromDataDoNotTroubleTheRelease(t *testing.T) {
	t.Parallel()
	sides := startFleet(t, [2]version{released(), today(t)}, "alice", "")
	old, current := sides[0], sides[1]
	rows := backends.New("rows")
	rows.AddPrefix(backends.Prefix{URI: "row://", List: func(_ context.Context, page backends.Page) ([]backends.Resource, string, error) {
		return []backends.Resource{{URI: "row://x" + page.Cursor}}, page.Cursor + "x", nil
	}}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return []backends.Contents{{Text: "a row"}}, nil
	})
	// The listing must survive the release's frontend, which stores the manifest for both.
	fronttest.Run(t, func(ctx context.Context) error {
		return rows.Serve(ctx, backends.Config{Register: []string{old.frontend.Registry}})
	})
	for _, s := range sides {
		s.frontend.WaitInstances(3)
	}
	cursor := fmt.Sprintf(`"cursor":%q`, current.Send("resources/list", "").Answer().Succeeded("://fixed", `"row://x"`).Result.NextCursor)
	current.Send("resources/list", cursor).Answer().Succeeded(`"row://xx"`)
	old.Send("resources/list", cursor).Answer().Succeeded(`"resources":[]`).Lacks("nextCursor")
	old.Send("resources/read", `"uri":"row://x"`).Answer().Succeeded("a row")
}
