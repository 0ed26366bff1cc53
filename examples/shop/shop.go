// Package shop is the demo's shop: four backends over state in memory.
package shop

import (
	"slices"

	"github.com/mcpfront/mcpfront/backends"
)

// Backends returns inventory, orders, payments and products, with fresh data.
func Backends() []*backends.Backend {
	return []*backends.Backend{newInventory(), newOrders(), newPayments(), newProducts()}
}

type productQuery struct {
	ProductCode string `json:"productCode" description:"A product's code, such as COMIC_BOOKS"`
}

type orderQuery struct {
	OrderID string `json:"orderId" description:"An order's id, such as ORD-1001"`
}

func unknownProduct(code string) error {
	return backends.ToolError("unknown product code %q; searchProducts lists the codes", code)
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}
