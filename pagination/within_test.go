package pagination_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/mcpfront/mcpfront/pagination"
)

func TestPagesGrowOnlyAsFarAsTheirNumberNeeds(t *testing.T) {
	fixed := newPager(t, 100)
	for _, c := range []struct{ items, size int }{{0, 0}, {101, 100}, {6000, 100}, {6001, 101}, {64010, 1067}} {
		list := listOf()
		for i := range c.items {
			list.Items = append(list.Items, fmt.Sprintf("%06d", i))
		}
		read, cursor, err := pagination.Page(fixed.Within(60), list, "")
		if len(read) != c.size || err != nil {
			t.Fatalf("the first page of %d items has %d, want %d: %v", c.items, len(read), c.size, err)
		}
		if page, _, err := pagination.Page(fixed, list, cursor); len(page) != min(100, c.items-c.size) || err != nil {
			t.Errorf("the fixed pager goes on with %d of %d items: %v", len(page), c.items, err)
		}
		pages := 1
		for ; cursor != ""; pages++ {
			var page []string
			page, cursor, _ = pagination.Page(fixed.Within(60), list, cursor)
			read = append(read, page...)
		}
		if pages > 60 || !slices.Equal(read, list.Items) {
			t.Errorf("%d items came as %d on %d pages", c.items, len(read), pages)
		}
	}
}
