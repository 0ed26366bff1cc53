package backends

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// ErrDeclined says that the user refused or dismissed a question. A tool that
// returns it tells the model so.
var ErrDeclined = ToolError("the user declined")

// Confirm asks the user a question, and returns nil only after a yes. The
// handler must return any other error, except that it may handle [ErrDeclined].
// A client that cannot be asked is refused, unless a tool wraps that error in a [ToolError].
//
// A question ends the round: once the client has the answer it repeats the
// call, and the handler runs again from its start. So ask before changing
// anything, and ask the same questions in the same order each time. One whose
// text has changed is asked anew, and an answer that was not asked for is
// ignored. A client can replay a confirmed call until its state expires.
func Confirm(ctx context.Context, message string) error {
	type confirmation struct {
		Confirm bool `json:"confirm" title:"Confirm"`
	}
	answer, err := elicit[confirmation](ctx, "confirm", message, nil)
	if err == nil && !answer.Confirm {
		return ErrDeclined
	}
	return err
}

// Elicit asks the user to fill in a form, in the way of [Confirm]. Form is a
// struct of strings, numbers, booleans and lists with an enum, tagged as for
// [AddTool]. The answer is checked against it. Never ask for a secret this way.
func Elicit[Form any](ctx context.Context, message string) (Form, error) {
	return elicit[Form](ctx, "elicit", message, nil)
}

// Choice is a value that a user can pick.
type Choice struct {
	Value string
	// Title, if set, is shown in place of Value.
	Title string
}

// ElicitChoices is [Elicit] with choices that are known only at run time. Each key is the
// JSON name of a string field, or of a list of strings, from which the user picks several.
// Give the same choices in the same order each time, or the question is asked anew.
func ElicitChoices[Form any](ctx context.Context, message string, choices map[string][]Choice) (form Form, err error) {
	offered := map[string][]infer.Choice{}
	for _, name := range slices.Sorted(maps.Keys(choices)) {
		if len(choices[name]) == 0 {
			return form, ToolError("there is no %s to choose from", name)
		}
		for _, choice := range choices[name] {
			offered[name] = append(offered[name], infer.Choice(choice))
		}
	}
	return elicit[Form](ctx, "elicit", message, offered)
}

func elicit[Form any](ctx context.Context, key, message string, choices map[string][]infer.Choice) (form Form, err error) {
	type params struct {
		Mode    string          `json:"mode"`
		Message string          `json:"message"`
		Schema  json.RawMessage `json:"requestedSchema"`
	}
	type result struct {
		Action  string          `json:"action"`
		Content json.RawMessage `json:"content"`
	}
	var rules *schema.Schema
	requested, err := infer.Form(reflect.TypeFor[Form](), choices)
	if err == nil {
		rules, err = schema.Compile(requested)
	}
	if err != nil {
		return form, fmt.Errorf("elicit %T: %w", form, err)
	}
	answer, err := question[params, result](ctx, key, "elicitation/create", params{"form", message, requested})
	if err != nil {
		return form, err
	}
	if answer.Action != "accept" {
		return form, ErrDeclined
	}
	if len(answer.Content) == 0 {
		answer.Content = []byte("{}")
	}
	content, err := rules.Admit(ctx, answer.Content, schema.MaxDepth)
	if err == nil {
		content, err = infer.DefaultsOf(requested, false).Apply(content)
	}
	if err == nil {
		err = infer.Unmarshal(content, &form)
	}
	if err != nil {
		return form, ToolError("the user's answer is invalid: %w", err)
	}
	return form, nil
}

// Sampling asks for text from the client's model. For other content, several
// turns or tools, use [Ask].
type Sampling struct {
	// Prompt is the user's turn.
	Prompt       string
	SystemPrompt string
	// MaxTokens defaults to 1,000.
	MaxTokens int
}

// Sample returns the text with which the client's model answers, in the way of [Confirm].
func Sample(ctx context.Context, sampling Sampling) (string, error) {
	type block struct {
		Type string `json:"type"`
		Text string `json:"text"`
	}
	type message struct {
		Role    string `json:"role"`
		Content block  `json:"content"`
	}
	type params struct {
		Messages     []message `json:"messages"`
		SystemPrompt string    `json:"systemPrompt,omitzero"`
		MaxTokens    int       `json:"maxTokens"`
	}
	type result struct {
		Content json.RawMessage `json:"content"`
	}
	request := params{[]message{{"user", block{"text", sampling.Prompt}}}, sampling.SystemPrompt, cmp.Or(sampling.MaxTokens, 1000)}
	answer, err := question[params, result](ctx, "sample", "sampling/createMessage", request)
	if err != nil {
		return "", err
	}
	blocks := make([]block, 1)
	if infer.Unmarshal(answer.Content, &blocks[0]) != nil && infer.Unmarshal(answer.Content, &blocks) != nil {
		blocks = nil
	}
	var texts []string
	for _, b := range blocks {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	if len(texts) == 0 {
		return "", ToolError("the client's model answered without text")
	}
	return strings.Join(texts, "\n"), nil
}

// Root is a directory or file that the client works in.
type Root struct {
	URI  string `json:"uri"`
	Name string `json:"name,omitzero"`
}

// Roots returns the client's roots, in the way of [Confirm].
func Roots(ctx context.Context) ([]Root, error) {
	type result struct {
		Roots []Root `json:"roots"`
	}
	answer, err := question[struct{}, result](ctx, "roots", "roots/list", struct{}{})
	return answer.Roots, err
}
