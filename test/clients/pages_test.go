package clients

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func archiveOf(count int) *backends.Backend {
	archive := backends.New("archive")
	for i := range count {
		archive.AddResource(backends.Resource{URI: fmt.Sprint("archive://", i)},
			func(context.Context, backends.Read) ([]backends.Contents, error) { return nil, backends.ErrNotFound })
	}
	return archive
}

func TestTypeScriptClientReadsAllOfALongList(t *testing.T) {
	t.Parallel()
	replica := fronttest.Start(t, frontend.Config{}, archiveOf(6401))
	script := testenv.StartCommand(t, testenv.Node(t, "resources2.js", replica.URL))
	script.WaitLog("listed 6401 resources")
}

func TestPageSizeThatIsSetIsExact(t *testing.T) {
	t.Parallel()
	replica := fronttest.Start(t, frontend.Config{PageSize: 100}, archiveOf(6401))
	if got := strings.Count(replica.Send("resources/list", "").Answer().Text, `"uri":`); got != 100 {
		t.Errorf("the first page has %d resources, want 100", got)
	}
}
