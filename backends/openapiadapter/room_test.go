package openapiadapter_test

import (
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/backends/openapiadapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

func TestLargeAnswerNeedsRoom(t *testing.T) {
	t.Parallel()
	const document = `{"openapi":"3.0.3","paths":{"/fill":{"get":{"operationId":"fill",
		"parameters":[{"name":"size","in":"query","schema":{"type":"integer"}}],"responses":{}}}}}`
	service := listen(t, func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		_, _ = io.WriteString(w, strings.Repeat("x", size))
	})
	api, err := openapiadapter.New("api", openapiadapter.Config{Spec: testenv.WriteFile(t, "api.json", document), BaseURL: service}, adapter.Options{})
	fronttest.Check(t, err)
	fronttest.Adapt(t, api, frontend.Config{}).WantRoomTaken("fill", `{"size":50000}`, `{"size":1000000}`)
}
