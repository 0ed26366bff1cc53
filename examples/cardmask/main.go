// Cardmask is a guard that keeps card numbers out of calls and their results. Run it beside "mcpfront serve".
//
// It knows a card number as 13 to 19 ASCII digits in one JSON string, perhaps grouped by single spaces or
// dashes, that pass the Luhn check. So it misses one that is a JSON number, is encoded, or is split over
// two strings, and it takes about one in ten other numbers of that length, such as ids, for a card.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/backends"
)

// call has a result only after the guarded tool has run.
type call struct {
	Arguments json.RawMessage `json:"arguments,omitzero"`
	Result    json.RawMessage `json:"result,omitzero"`
}

type verdict struct {
	Allow   bool            `json:"allow"`
	Message string          `json:"message,omitzero"`
	Result  json.RawMessage `json:"result,omitzero"`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal cuts the drain short.
	if err := newGuard().Serve(ctx, backends.Config{Register: []string{"127.0.0.1:9001"}}); err != nil {
		log.Fatal(err)
	}
}

func newGuard() *backends.Backend {
	dlp := backends.New("dlp")
	backends.AddTool(dlp, backends.Tool{
		Name:        "inspect",
		Description: "Refuses arguments that hold a card number, and masks those in a result.",
		ReadOnly:    true,
	}, func(_ context.Context, in call) (verdict, error) {
		if in.Result == nil && !bytes.Equal(maskJSON(in.Arguments), in.Arguments) {
			return verdict{Message: "The arguments hold a card number. Leave it out."}, nil
		}
		if masked := maskJSON(in.Result); !bytes.Equal(masked, in.Result) {
			return verdict{Allow: true, Result: masked}, nil
		}
		return verdict{Allow: true}, nil
	})
	return dlp
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// maskJSON rewrites only the strings that hold a card number. Decoding the whole document would round its large numbers.
func maskJSON(document []byte) []byte {
	return jsonString.ReplaceAllFunc(document, func(quoted []byte) []byte {
		// Both functions fail only on broken Unicode, which they replace.
		text, _ := jsontext.AppendUnquote(nil, quoted)
		if masked := mask(string(text)); masked != string(text) {
			quoted, _ = jsontext.AppendQuote(nil, masked)
		}
		return quoted
	})
}

// mask hides all but the last four digits of each card number. One may start and
// end at any group of digits, since an expiry date or a second card may stand next to it.
func mask(text string) string {
	isDigit := func(i int) bool { return i >= 0 && i < len(text) && '0' <= text[i] && text[i] <= '9' }
	masked := []byte(text)
	for start := range len(text) {
		if !isDigit(start) || isDigit(start-1) {
			continue
		}
		var digits []int // These are positions in text.
		for i := start; isDigit(i) && len(digits) < 19; i++ {
			if digits = append(digits, i); len(digits) >= 13 && !isDigit(i+1) && passesLuhn(text, digits) {
				for _, at := range digits[:len(digits)-4] {
					masked[at] = '*'
				}
			}
			if isDigit(i+2) && (text[i+1] == ' ' || text[i+1] == '-') {
				i++
			}
		}
	}
	return string(masked)
}

// passesLuhn doubles every second digit from the right, and wants the digits of all that to add up to a multiple of ten.
func passesLuhn(text string, digits []int) bool {
	sum := 0
	for i, at := range digits {
		value := int(text[at]-'0') * (2 - (len(digits)-i)%2)
		sum += value/10 + value%10
	}
	return sum%10 == 0
}
