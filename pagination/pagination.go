// Package pagination pages through sorted lists with signed, opaque cursors.
//
// A cursor is encrypted as well, and names a position by key. If the list
// changes between two pages, no item that stayed in it is repeated or skipped.
package pagination

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/internal/seal"
)

const purpose = "cursor"

// ErrCursor is the error for a cursor that was altered, or issued for another
// list or caller.
var ErrCursor = errors.New("the cursor is not valid for this list; start again without one")

// Pager issues and reads cursors. Pagers that share a secret read each other's.
type Pager struct {
	keys *seal.Keys
	size int
	// maxPages is zero if every page has the same size.
	maxPages int
}

// New returns a pager for pages of size items. The first secret signs, and all
// verify; each needs 32 bytes. With none, only this pager reads its cursors.
func New(size int, secrets []string) (*Pager, error) {
	if size < 1 {
		return nil, errors.New("a page needs room for one item")
	}
	keys, err := seal.NewKeys(secrets)
	if err != nil {
		return nil, err
	}
	return &Pager{keys: keys, size: size}, nil
}

// Within returns a pager that makes the pages of a long list larger, so that it
// has at most that many. The two pagers read each other's cursors.
func (p *Pager) Within(pages int) *Pager {
	return &Pager{keys: p.keys, size: p.size, maxPages: pages}
}

// sizeFor returns the size of a page in a list of so many items, visible or not.
func (p *Pager) sizeFor(items int) int {
	if p.maxPages < 1 {
		return p.size
	}
	return max(p.size, (items-1)/p.maxPages+1)
}

// List is what one caller pages through.
type List[T any] struct {
	// Name and Caller are what its cursors are tied to.
	Name, Caller string
	// Items are sorted by Key, which is unique.
	Items []T
	Key   func(T) string
	// Visible picks the items that the caller may see. Nil: all.
	Visible func(T) bool
}

// Page returns the items after cursor, or the first ones if it is empty. next
// is empty on the last page.
func Page[T any](p *Pager, list List[T], cursor string) (page []T, next string, err error) {
	rest := list.Items
	if cursor != "" {
		last, err := p.keys.OpenText(cursor, purpose, list.Name, list.Caller)
		if err != nil {
			return nil, "", ErrCursor
		}
		start, found := slices.BinarySearchFunc(rest, string(last), func(item T, key string) int {
			return strings.Compare(list.Key(item), key)
		})
		if found {
			start++
		}
		rest = rest[start:]
	}
	size := p.sizeFor(len(list.Items))
	page = make([]T, 0, min(size, len(rest)))
	for _, item := range rest {
		if list.Visible != nil && !list.Visible(item) {
			continue
		}
		if len(page) == size {
			last := list.Key(page[size-1])
			return page, p.keys.SealText([]byte(last), time.Time{}, purpose, list.Name, list.Caller), nil
		}
		page = append(page, item)
	}
	return page, "", nil
}
