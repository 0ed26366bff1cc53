package pagination_test

import (
	"errors"
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mcpfront/mcpfront/pagination"
)

var oldSecret, newSecret = strings.Repeat("o", 32), strings.Repeat("n", 32)

func newPager(t rapid.TB, size int, secrets ...string) *pagination.Pager {
	pager, err := pagination.New(size, secrets)
	if err != nil {
		t.Fatal(err)
	}
	return pager
}

func listOf(items ...string) pagination.List[string] {
	return pagination.List[string]{Name: "tools", Caller: "ci", Items: items, Key: func(item string) string { return item }}
}

func TestItemThatStaysIsSeenOnceWhileTheListChanges(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	keys := rapid.SliceOf(rapid.StringMatching("[a-f]{1,2}"))
	rapid.Check(t, func(t *rapid.T) {
		size, staying := rapid.IntRange(1, 5).Draw(t, "size"), keys.Draw(t, "staying")
		pager := newPager(t, size)
		var seen []string
		for cursor, more := "", true; more; more = cursor != "" {
			list := listOf(slices.Compact(slices.Sorted(slices.Values(slices.Concat(staying, keys.Draw(t, "passing")))))...)
			list.Visible = func(item string) bool { return item[0] != 'c' }
			page, next, err := pagination.Page(pager, list, cursor)
			if err != nil || len(page) > size || next != "" && len(page) < size {
				t.Fatalf("got %q, the cursor %q and %v", page, next, err)
			}
			seen, cursor = append(seen, page...), next
		}
		if !slices.IsSorted(seen) || len(slices.Compact(slices.Clone(seen))) != len(seen) {
			t.Fatalf("%q repeats an item", seen)
		}
		for _, item := range staying {
			if slices.Contains(seen, item) == (item[0] == 'c') {
				t.Fatalf("%q is wrong about %q", seen, item)
			}
		}
	})
}

func TestCursorServesOnlyItsListAndCaller(t *testing.T) {
	list := listOf("secret-a", "secret-b")
	_, cursor, _ := pagination.Page(newPager(t, 1, oldSecret), list, "")
	rotated := newPager(t, 1, newSecret, oldSecret)
	if page, next, err := pagination.Page(rotated, list, cursor); !slices.Equal(page, []string{"secret-b"}) || next != "" || err != nil {
		t.Errorf("after a rotation it gives %q, %q and %v", page, next, err)
	}
	otherList, otherCaller := list, list
	otherList.Name, otherCaller.Caller = "prompts", "guest"
	for name, c := range map[string]struct {
		pager  *pagination.Pager
		list   pagination.List[string]
		cursor string
	}{
		"another list":     {rotated, otherList, cursor},
		"another caller":   {rotated, otherCaller, cursor},
		"a retired secret": {newPager(t, 1, newSecret), list, cursor},
		"cut short":        {rotated, list, cursor[:len(cursor)-1]},
	} {
		if page, _, err := pagination.Page(c.pager, c.list, c.cursor); !errors.Is(err, pagination.ErrCursor) {
			t.Errorf("%s gives %q and %v", name, page, err)
		}
	}
}
