package shop

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/mcpfront/mcpfront/backends"
)

func newOrders() *backends.Backend {
	book := &orderBook{orders: []order{
		{"ORD-1001", "CUS-1", "COMIC_BOOKS", 3, "shipped"},
		{"ORD-1002", "CUS-1", "POSTERS", 2, "open"},
		{"ORD-1003", "CUS-2", "BOARD_GAMES", 1, "open"},
	}}
	b := backends.New("orders")
	backends.AddTool(b, backends.Tool{
		Name:        "getOrderById",
		Description: "One order, with its status.",
		ReadOnly:    true,
	}, book.get)
	backends.AddTool(b, backends.Tool{
		Name:        "listOrders",
		Description: "The orders, or those of one customer or with one status.",
		ReadOnly:    true,
	}, book.list)
	backends.AddTool(b, backends.Tool{
		Name:        "cancelOrder",
		Description: "Cancels an open order, after asking the user to confirm.",
		Destructive: new(true),
	}, book.cancel)
	backends.AddTool(b, backends.Tool{
		Name:        "exportOrders",
		Description: "Exports orders to the archive. It is a long job, which takes as many seconds as it is told to.",
		Idempotent:  true,
		Destructive: new(false),
		Task:        backends.MayBeTask,
	}, exportOrders)
	b.AddPrompt(backends.Prompt{
		Name:        "summarize",
		Description: "Summarizes a text, or else the shop's orders.",
		Arguments:   []backends.Argument{{Name: "text", Description: "What to summarize. Default: the orders"}},
	}, book.summarize)
	return b
}

type order struct {
	OrderID     string `json:"orderId"`
	CustomerID  string `json:"customerId"`
	ProductCode string `json:"productCode"`
	Quantity    int    `json:"quantity"`
	Status      string `json:"status" enum:"open,shipped,cancelled"`
}

type orderBook struct {
	mu     sync.Mutex
	orders []order
}

// find needs mu.
func (book *orderBook) find(id string) (*order, error) {
	at := slices.IndexFunc(book.orders, func(o order) bool { return o.OrderID == id })
	if at < 0 {
		return nil, backends.ToolError("unknown order %q; listOrders has the ids", id)
	}
	return &book.orders[at], nil
}

func (book *orderBook) get(_ context.Context, in orderQuery) (order, error) {
	book.mu.Lock()
	defer book.mu.Unlock()
	found, err := book.find(in.OrderID)
	if err != nil {
		return order{}, err
	}
	return *found, nil
}

type orderFilter struct {
	CustomerID string `json:"customerId,omitzero" description:"A customer's id, such as CUS-1"`
	Status     string `json:"status,omitzero" enum:"open,shipped,cancelled"`
}

type orderList struct {
	Orders []order `json:"orders"`
}

func (book *orderBook) matching(in orderFilter) []order {
	book.mu.Lock()
	defer book.mu.Unlock()
	return filter(book.orders, func(o order) bool {
		return (in.CustomerID == "" || o.CustomerID == in.CustomerID) && (in.Status == "" || o.Status == in.Status)
	})
}

func (book *orderBook) list(_ context.Context, in orderFilter) (orderList, error) {
	return orderList{book.matching(in)}, nil
}

func (book *orderBook) cancel(ctx context.Context, in orderQuery) (order, error) {
	book.mu.Lock()
	defer book.mu.Unlock()
	found, err := book.find(in.OrderID)
	if err != nil {
		return order{}, err
	}
	if found.Status != "open" {
		return order{}, backends.ToolError("order %s is already %s", found.OrderID, found.Status)
	}
	// Confirm does not wait. It ends this round, and the handler runs again with the answer.
	if err := backends.Confirm(ctx, fmt.Sprintf("Cancel order %s for %d of %s?", found.OrderID, found.Quantity, found.ProductCode)); err != nil {
		return order{}, err
	}
	found.Status = "cancelled"
	return *found, nil
}

func (book *orderBook) summarize(_ context.Context, arguments map[string]string) ([]backends.Message, error) {
	text := arguments["text"]
	if text == "" {
		orders, err := backends.JSON(book.matching(orderFilter{}))
		if err != nil {
			return nil, err
		}
		text = orders[0].Text
	}
	return []backends.Message{{Content: backends.Text("Summarize this in three sentences at most:\n\n" + text)}}, nil
}
