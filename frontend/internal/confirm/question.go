package confirm

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
)

const (
	// maxShown bounds the arguments in a question. Where they have more, each string is cut to maxString.
	maxShown  = 32 << 10
	maxString = 500
)

// key names the question among a round's requests for input.
const key = "confirm"

// form has a field to tick, since some clients accept a form without fields on their user's behalf.
const form = `{"type":"object","properties":{"confirm":{"type":"boolean","title":"Run this call"}},"required":["confirm"]}`

// errTooLarge says that a person could not be shown the arguments.
var errTooLarge = fmt.Errorf("its arguments are too many to show to a person, at over %d KiB", maxShown>>10)

// Question returns the requests for input that ask whether a tool may run. notes are the operator's.
func Question(tool, backend string, arguments []byte, notes []string) (map[string]wire.InputRequest, error) {
	heading := fmt.Sprintf("Run the tool %s of %s with these arguments?", tool, backend)
	shown, fits := show(arguments, maxShown)
	if !fits {
		heading += " Long texts are not shown in full."
		if shown, fits = show(arguments, maxString); !fits {
			return nil, errTooLarge
		}
	}
	params := wire.Marshal(struct {
		Mode    string         `json:"mode"`
		Message string         `json:"message"`
		Form    jsontext.Value `json:"requestedSchema"`
	}{"form", strings.Join(append(notes, heading, shown), "\n\n"), jsontext.Value(form)})
	return map[string]wire.InputRequest{key: {Method: wire.Elicit, Params: params}}, nil
}

// show indents valid JSON, with each string in plain characters and cut to a limit.
func show(arguments []byte, limit int) (_ string, fits bool) {
	var out bytes.Buffer
	dec := jsontext.NewDecoder(bytes.NewBuffer(arguments), jsontext.AllowDuplicateNames(true))
	enc := jsontext.NewEncoder(&out, jsontext.WithIndent("  "), jsontext.AllowDuplicateNames(true))
	for enc.OutputOffset() <= maxShown {
		token, err := dec.ReadToken()
		if err != nil {
			return visible(strings.TrimSpace(out.String())), true
		}
		if token.Kind() == '"' {
			text := token.String()
			if len(text) > limit {
				text = fmt.Sprintf("%s… (%d more bytes)", strings.ToValidUTF8(text[:limit], ""), len(text)-limit)
			}
			token = jsontext.String(text)
		}
		_ = enc.WriteToken(token) // It has been read in this place.
	}
	return "", false
}

// visible escapes the characters by which a text could look like another, such as those that turn its direction.
func visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// Answer finds the answer to the [Question] among a round's. Whatever is not a yes is a no.
func Answer(responses jsontext.Value) (yes, answered bool) {
	var all struct {
		Answer jsontext.Value `json:"confirm"`
	}
	if json.Unmarshal(responses, &all) != nil || wire.IsAbsent(all.Answer) {
		return false, false
	}
	var answer struct {
		Action  string `json:"action"`
		Content struct {
			Confirm bool `json:"confirm"`
		} `json:"content"`
	}
	return json.Unmarshal(all.Answer, &answer) == nil && answer.Action == "accept" && answer.Content.Confirm, true
}
