package shop_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/backendstest"
	"github.com/mcpfront/mcpfront/examples/shop"
)

func open(t *testing.T, name string) *backendstest.Client {
	t.Helper()
	all := shop.Backends()
	return backendstest.New(t, all[slices.IndexFunc(all, func(b *backends.Backend) bool { return b.Name() == name })])
}

// expect checks how a reply starts. That of a tool error starts with "isError: ".
func expect(t *testing.T, reply backendstest.Reply, want string) {
	t.Helper()
	got := reply.Text
	if reply.IsError {
		got = "isError: " + got
	}
	if !strings.HasPrefix(got, want) {
		t.Errorf("got %s and %v, want %s", got, reply.Err, want)
	}
}

func TestReservingLowersTheStockAndTellsListeners(t *testing.T) {
	inventory := open(t, "inventory")
	for _, step := range []struct{ tool, arguments, want string }{
		{"getStockByProduct", `{"productCode":"COMIC_BOOKS"}`, `{"available":600}`},
		{"getStockByProduct", `{"productCode":"HATS"}`, `isError: unknown product code "HATS"`},
		{"checkReservationExists", `{"reservationId":"RES-2"}`, `{"exists":false}`},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":595}`, `{"reservationId":"RES-2","available":5}`},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":6}`, "isError: only 5 units"},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":-1}`, "isError: invalid arguments"},
		{"checkReservationExists", `{"reservationId":"RES-2"}`, `{"exists":true}`},
		{"getLowStockAlert", `{}`, `{"products":{"COMIC_BOOKS":5,"FIGURINES":0,"POSTERS":8}}`},
		{"recountStock", `{"seconds":0}`, `{"products":5,"units":168}`},
	} {
		expect(t, inventory.Call(step.tool, step.arguments), step.want)
	}
	expect(t, inventory.Read("stock://COMIC_BOOKS"), `{"available":5}`)
	if changed, _ := inventory.Changes(); !slices.Equal(changed, []string{"stock://COMIC_BOOKS"}) {
		t.Errorf("listeners heard of %q", changed)
	}
}

func TestCancellingAnOrderNeedsAYes(t *testing.T) {
	orders := open(t, "orders")
	expect(t, orders.Call("cancelOrder", `{"orderId":"ORD-1003"}`, backendstest.No), "isError: the user declined")
	expect(t, orders.Call("cancelOrder", `{"orderId":"ORD-1002"}`, backendstest.Yes), `{"orderId":"ORD-1002"`)
	expect(t, orders.Call("cancelOrder", `{"orderId":"ORD-1002"}`), "isError: order ORD-1002 is already cancelled")
	expect(t, orders.Call("listOrders", `{"status":"open"}`), `{"orders":[{"orderId":"ORD-1003"`)
	expect(t, orders.Call("getOrderById", `{"orderId":"ORD-9"}`), "isError: unknown order")
	if prompt := orders.Prompt("summarize", nil); !strings.Contains(prompt.Text, "cancelled") {
		t.Errorf("the prompt is %+v", prompt)
	}
}

func TestExportGoesOnFromItsCheckpointAndCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		orders := open(t, "orders")
		orders.Checkpoint = []byte("3")
		reply := orders.Call("exportOrders", `{"seconds":5}`)
		expect(t, reply, `{"exported":5,"resumedAt":3}`)
		if !reply.Task || len(reply.Checkpoints) != 2 || len(reply.Progress) != 2 || reply.Progress[1].Message != "exported 5 of 5" {
			t.Errorf("the task gave %+v", reply)
		}

		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		orders.Context, orders.Checkpoint = ctx, nil
		if reply := orders.Call("exportOrders", `{"seconds":60}`); !errors.Is(reply.Err, backends.ErrTaskCancelled) || len(reply.Checkpoints) != 2 {
			t.Errorf("the cancelled task gave %+v", reply)
		}
	})
}

func TestPaymentsAndProductsAreFound(t *testing.T) {
	payments, products := open(t, "payments"), open(t, "products")
	expect(t, payments.Call("getPaymentByOrder", `{"orderId":"ORD-1001"}`), `{"paymentId":"PAY-501"`)
	expect(t, payments.Call("listPayments", `{"status":"failed"}`), `{"payments":[{"paymentId":"PAY-503"`)
	expect(t, products.Call("getProductByCode", `{"productCode":"POSTERS"}`), `{"productCode":"POSTERS","name":"Posters"`)
	expect(t, products.Call("searchProducts", `{"query":"hats"}`), `{"products":[]}`)
}
