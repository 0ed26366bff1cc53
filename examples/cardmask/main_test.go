package main

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/backendstest"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

func TestMaskJSON(t *testing.T) {
	for document, want := range map[string]string{
		`"4222222222222"`:                     `"*********2222"`,
		`"4111111111111111110"`:               `"***************1110"`,
		`"<b>3782-822463-10005</b>"`:          `"<b>****-******-*0005</b>"`,
		`"no. 7 4111 1111 1111 1111 12/30"`:   `"no. 7 **** **** **** 1111 12/30"`,
		`"4111111111111111 5555555555554444"`: `"************1111 ************4444"`,
		`"\"\n\u0034111111111111111"`:         `"\"\n************1111"`,
		`{"4111111111111111": [{"a": "\\", "n": 4111111111111111110, "b": "\u00e9"}]}`: `{"************1111": [{"a": "\\", "n": 4111111111111111110, "b": "\u00e9"}]}`,
		// These fail the Luhn check, are too short, and are too long.
		`["4111111111111112", "411111111117", "41111111111111111115"]`: `["4111111111111112", "411111111117", "41111111111111111115"]`,
	} {
		if got := string(maskJSON([]byte(document))); got != want {
			t.Errorf("%s became %s, want %s", document, got, want)
		}
	}
}

func TestVerdictAllowsACallWithoutACard(t *testing.T) {
	guard := backendstest.New(t, newGuard())
	for arguments, allowed := range map[string]bool{`{"arguments":{"note":"4111111111111111"}}`: false, `{"arguments":{"note":"none"}}`: true} {
		var got verdict
		if err := guard.Call("inspect", arguments).Decode(&got); err != nil || got.Allow != allowed {
			t.Errorf("%s gave %+v, %v", arguments, got, err)
		}
	}
}

func TestGuardRefusesACallAndMasksAResult(t *testing.T) {
	type customer struct {
		ID   int64  `json:"id"`
		Card string `json:"card"`
	}
	crm := backends.New("crm")
	backends.AddTool(crm, backends.Tool{Name: "find"}, func(context.Context, json.RawMessage) (customer, error) {
		return customer{4111111111111111110, "5555 5555 5555 4444"}, nil
	})
	front := fronttest.Start(t, frontend.Config{Policies: []frontend.Policy{{Guard: &frontend.Guard{Backend: "dlp", Tool: "inspect"}}}}, crm, newGuard())
	front.Call("find", `{"a":[{"b":"4111 1111 1111 1111"}]}`).ToolError("The arguments hold a card number.")
	front.Call("find", `{}`).Succeeded(`"structuredContent":{"id":4111111111111111110,"card":"**** **** **** 4444"}`).Lacks("5555")
}
