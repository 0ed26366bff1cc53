package jsonfix_test

import (
	"testing"

	"github.com/mcpfront/mcpfront/internal/jsonfix"
)

func TestOnlyLoneSurrogatesAreReplaced(t *testing.T) {
	for text, want := range map[string]string{
		`"cut \ud83d"`:         `"cut \ufffd"`,
		`"\uDE00 cut"`:         `"\ufffd cut"`,
		`"\ud83d\ude00"`:       `"\ud83d\ude00"`,
		`"\ude00\ud83d"`:       `"\ufffd\ufffd"`,
		`"\ud83d\ud83d\ude00"`: `"\ufffd\ud83d\ude00"`,
		`"\ud83d\u0041\n"`:     `"\ufffd\u0041\n"`,
		`"\\ud83d"`:            `"\\ud83d"`,
		`"\\\ud83d"`:           `"\\\ufffd"`,
		`{"\ud83d":"\ude00"}`:  `{"\ufffd":"\ufffd"}`,
		`"\ud83x \ud83`:        `"\ud83x \ud83`,
		`\`:                    `\`,
	} {
		if got := string(jsonfix.Surrogates([]byte(text))); got != want {
			t.Errorf("%s became %s, want %s", text, got, want)
		}
	}
}

func TestSurrogatesAllocatesNothing(t *testing.T) {
	data := []byte(`{"a":"\u00e9 \ud83d\ude00 \n"}`)
	if allocations := testing.AllocsPerRun(10, func() { jsonfix.Surrogates(data) }); allocations != 0 {
		t.Errorf("it made %v allocations", allocations)
	}
}
