package shop_test

import (
	"context"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/examples/shop"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func open(t *testing.T) *fronttest.Session {
	t.Helper()
	// This user confirms the cancelling of one order only.
	user := func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": strings.Contains(question.Params.Message, "ORD-1002")}}, nil
	}
	return fronttest.Start(t, frontend.Config{}, shop.Backends()...).Connect(&mcp.ClientOptions{ElicitationHandler: user})
}

func TestShopKeepsItsState(t *testing.T) {
	session := open(t)
	for _, step := range []struct{ tool, arguments, want string }{
		{"getStockByProduct", `{"productCode":"COMIC_BOOKS"}`, `{"available":600}`},
		{"getStockByProduct", `{"productCode":"HATS"}`, `isError: unknown product code "HATS"`},
		{"checkReservationExists", `{"reservationId":"RES-2"}`, `{"exists":false}`},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":595}`, `{"reservationId":"RES-2","available":5}`},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":6}`, "isError: only 5 units"},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":-1}`, "isError: "},
		{"checkReservationExists", `{"reservationId":"RES-2"}`, `{"exists":true}`},
		{"getLowStockAlert", `{}`, `{"products":{"COMIC_BOOKS":5,"FIGURINES":0,"POSTERS":8}}`},
		{"recountStock", `{"seconds":0}`, `{"products":5,"units":168}`},
		{"cancelOrder", `{"orderId":"ORD-1003"}`, "isError: the user declined"},
		{"cancelOrder", `{"orderId":"ORD-1002"}`, `{"orderId":"ORD-1002"`},
		{"cancelOrder", `{"orderId":"ORD-1002"}`, "isError: order ORD-1002 is already cancelled"},
		{"listOrders", `{"status":"open"}`, `{"orders":[{"orderId":"ORD-1003"`},
		{"getOrderById", `{"orderId":"ORD-9"}`, "isError: unknown order"},
		{"getPaymentByOrder", `{"orderId":"ORD-1001"}`, `{"paymentId":"PAY-501"`},
		{"listPayments", `{"status":"failed"}`, `{"payments":[{"paymentId":"PAY-503"`},
		{"getProductByCode", `{"productCode":"POSTERS"}`, `{"productCode":"POSTERS","name":"Posters"`},
		{"searchProducts", `{"query":"hats"}`, `{"products":[]}`},
	} {
		if got := session.Call(step.tool, step.arguments); !strings.HasPrefix(got, step.want) {
			t.Errorf("%s %s gave %s, want %s", step.tool, step.arguments, got, step.want)
		}
	}
	read, err := session.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: "stock://COMIC_BOOKS"})
	if err != nil || read.Contents[0].Text != `{"available":5}` {
		t.Errorf("the resource is %+v, %v", read, err)
	}
	prompt, err := session.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: "summarize"})
	if err != nil || !strings.Contains(prompt.Messages[0].Content.(*mcp.TextContent).Text, "cancelled") {
		t.Errorf("the prompt is %+v, %v", prompt, err)
	}
}
