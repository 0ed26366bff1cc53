package catalog

import (
	"cmp"

	"github.com/mcpfront/mcpfront/pagination"
)

const (
	usualPageSize = 100
	// maxPages leaves a list room to grow while it is read by the TypeScript 2.x
	// client, which gives up after 64 pages.
	maxPages = 60
	// usualListedPageSize is larger, since the length of a backend's list is unknown, and each page costs it a query.
	usualListedPageSize = 1000
)

// ListedPageSize returns the size of a page that holds resources from a backend's list. pageSize is zero if the operator set none.
func ListedPageSize(pageSize int) int { return cmp.Or(pageSize, usualListedPageSize) }

// NewPager returns the pager for the catalog's lists. A pageSize of zero, which
// means that the operator set none, lets the pages of a long list grow.
func NewPager(pageSize int, secrets []string) (*pagination.Pager, error) {
	pager, err := pagination.New(cmp.Or(pageSize, usualPageSize), secrets)
	if err != nil || pageSize != 0 {
		return pager, err
	}
	return pager.Within(maxPages), nil
}
