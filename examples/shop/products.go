package shop

import (
	"context"
	"strings"
	"time"

	"github.com/mcpfront/mcpfront/backends"
)

type product struct {
	ProductCode string `json:"productCode"`
	Name        string `json:"name"`
	Cents       int64  `json:"cents" description:"The price of one unit"`
}

type productSearch struct {
	Query string `json:"query,omitzero" description:"A part of the name. Default: all products"`
}

type productList struct {
	Products []product `json:"products"`
}

func newProducts() *backends.Backend {
	products := []product{
		{"BOARD_GAMES", "Board games", 3950},
		{"COMIC_BOOKS", "Comic books", 499},
		{"FIGURINES", "Figurines", 2400},
		{"POSTERS", "Posters", 900},
		{"VINYL_RECORDS", "Vinyl records", 2799},
	}
	b := backends.New("products")
	backends.AddTool(b, backends.Tool{
		Name:        "getProductByCode",
		Description: "A product's name and price. For its stock, use getStockByProduct.",
		ReadOnly:    true,
	}, func(_ context.Context, in productQuery) (product, error) {
		found := filter(products, func(p product) bool { return p.ProductCode == in.ProductCode })
		if len(found) == 0 {
			return product{}, unknownProduct(in.ProductCode)
		}
		return found[0], nil
	})
	backends.AddTool(b, backends.Tool{
		Name:        "searchProducts",
		Description: "Finds products, and their codes, by name.",
		ReadOnly:    true,
	}, func(_ context.Context, in productSearch) (productList, error) {
		query := strings.ToLower(in.Query)
		return productList{filter(products, func(p product) bool { return strings.Contains(strings.ToLower(p.Name), query) })}, nil
	})
	b.AddResource(backends.Resource{
		URI:         "products://catalog",
		Name:        "catalog",
		Description: "All products, with their prices.",
		MIMEType:    "application/json",
		Cache:       backends.Cache{TTL: 5 * time.Minute, Shared: true},
	}, func(context.Context, backends.Read) ([]backends.Contents, error) {
		return backends.JSON(productList{products})
	})
	return b
}
