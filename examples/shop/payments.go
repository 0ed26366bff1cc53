package shop

import (
	"context"

	"github.com/mcpfront/mcpfront/backends"
)

type payment struct {
	PaymentID string `json:"paymentId"`
	OrderID   string `json:"orderId"`
	Cents     int64  `json:"cents"`
	Status    string `json:"status" enum:"paid,pending,failed"`
}

type paymentFilter struct {
	Status string `json:"status,omitzero" enum:"paid,pending,failed"`
}

type paymentList struct {
	Payments []payment `json:"payments"`
}

func newPayments() *backends.Backend {
	payments := []payment{
		{"PAY-501", "ORD-1001", 1497, "paid"},
		{"PAY-502", "ORD-1002", 1800, "pending"},
		{"PAY-503", "ORD-1003", 3950, "failed"},
	}
	b := backends.New("payments")
	backends.AddTool(b, backends.Tool{
		Name:        "getPaymentByOrder",
		Description: "The payment for an order, and whether it went through.",
		ReadOnly:    true,
	}, func(_ context.Context, in orderQuery) (payment, error) {
		found := filter(payments, func(p payment) bool { return p.OrderID == in.OrderID })
		if len(found) == 0 {
			return payment{}, backends.ToolError("there is no payment for order %q", in.OrderID)
		}
		return found[0], nil
	})
	backends.AddTool(b, backends.Tool{
		Name:        "listPayments",
		Description: "The payments, or those with one status.",
		ReadOnly:    true,
	}, func(_ context.Context, in paymentFilter) (paymentList, error) {
		return paymentList{filter(payments, func(p payment) bool { return in.Status == "" || p.Status == in.Status })}, nil
	})
	return b
}
