package shop_test

import (
	"context"
	"encoding/json"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/mcpfront/mcpfront/examples/shop"
	"github.com/mcpfront/mcpfront/frontend"
)

func open(t *testing.T) *mcp.ClientSession {
	t.Helper()
	var config frontend.Config
	for _, b := range shop.Backends() {
		config.Embedded = append(config.Embedded, b)
	}
	f, err := frontend.New(config)
	if err != nil {
		t.Fatal(err)
	}
	done, server := make(chan error), httptest.NewServer(f)
	go func() { done <- f.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
		server.Close()
	})
	<-f.Ready()
	// This user confirms the cancelling of one order only.
	user := func(_ context.Context, question *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"confirm": strings.Contains(question.Params.Message, "ORD-1002")}}, nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{ElicitationHandler: user})
	session, err := client.Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func TestShopKeepsItsState(t *testing.T) {
	session := open(t)
	for _, step := range []struct{ tool, arguments, want string }{
		{"getStockByProduct", `{"productCode":"COMIC_BOOKS"}`, `{"available":600}`},
		{"getStockByProduct", `{"productCode":"HATS"}`, `error: unknown product code "HATS"`},
		{"checkReservationExists", `{"reservationId":"RES-2"}`, `{"exists":false}`},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":595}`, `{"reservationId":"RES-2","available":5}`},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":6}`, "error: only 5 units"},
		{"reserveStock", `{"productCode":"COMIC_BOOKS","quantity":-1}`, "error: "},
		{"checkReservationExists", `{"reservationId":"RES-2"}`, `{"exists":true}`},
		{"getLowStockAlert", `{}`, `{"products":{"COMIC_BOOKS":5,"FIGURINES":0,"POSTERS":8}}`},
		{"recountStock", `{"seconds":0}`, `{"products":5,"units":168}`},
		{"cancelOrder", `{"orderId":"ORD-1003"}`, "error: the user declined"},
		{"cancelOrder", `{"orderId":"ORD-1002"}`, `{"orderId":"ORD-1002"`},
		{"cancelOrder", `{"orderId":"ORD-1002"}`, "error: order ORD-1002 is already cancelled"},
		{"listOrders", `{"status":"open"}`, `{"orders":[{"orderId":"ORD-1003"`},
		{"getOrderById", `{"orderId":"ORD-9"}`, "error: unknown order"},
		{"getPaymentByOrder", `{"orderId":"ORD-1001"}`, `{"paymentId":"PAY-501"`},
		{"listPayments", `{"status":"failed"}`, `{"payments":[{"paymentId":"PAY-503"`},
		{"getProductByCode", `{"productCode":"POSTERS"}`, `{"productCode":"POSTERS","name":"Posters"`},
		{"searchProducts", `{"query":"hats"}`, `{"products":[]}`},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: step.tool, Arguments: json.RawMessage(step.arguments)})
		if err != nil {
			t.Fatalf("%s %s: %v", step.tool, step.arguments, err)
		}
		got := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			got = "error: " + got
		}
		if !strings.HasPrefix(got, step.want) {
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
