package schema_test

import (
	"runtime"
	"testing"

	"github.com/mcpfront/mcpfront/internal/schema"
)

const order = `{"type":"object","required":["item","count"],"additionalProperties":false,"properties":{
	"item":{"type":"string","description":"What to order"},"count":{"type":"integer","minimum":1,"maximum":100},
	"speed":{"type":"string","enum":["slow","fast"]},"tags":{"type":"array","items":{"type":"string"}},
	"box":{"type":"object","properties":{"kg":{"type":"number"}}}}}`

func BenchmarkSmall(b *testing.B) {
	for _, call := range []struct{ name, schema, arguments string }{
		{"one field", `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`, `{"text":"hello"}`},
		{"five fields", order, `{"item":"comic books","count":3,"speed":"fast","tags":["a","b"],"box":{"kg":2.5}}`},
		{"pattern", `{"properties":{"id":{"pattern":"^[a-z]+-[0-9]{4}$"}}}`, `{"id":"order-1234"}`},
	} {
		b.Run(call.name, func(b *testing.B) {
			compiled, _ := schema.Compile([]byte(call.schema))
			arguments := []byte(call.arguments)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := compiled.Admit(b.Context(), arguments, 128); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func BenchmarkCompile(b *testing.B) {
	heap := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var kept []*schema.Schema
	before := heap()
	for b.Loop() {
		compiled, _ := schema.Compile([]byte(order))
		kept = append(kept, compiled)
	}
	b.ReportMetric((heap()-before)/float64(len(kept)), "B-held/schema")
	runtime.KeepAlive(kept)
}
