package grpcadapter_test

import (
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
)

func TestLargeAnswerNeedsRoom(t *testing.T) {
	t.Parallel()
	adaptShop(t, adapter.Options{}, none).WantRoomTaken("Stock_Echo", "{}", `{"name":"`+strings.Repeat("x", 1<<20)+`"}`)
}
