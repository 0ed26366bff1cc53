package backends

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/mcpfront/mcpfront/backends/internal/infer"
	"github.com/mcpfront/mcpfront/internal/schema"
)

// ErrDeclined says that the user refused or dismissed a question. A tool that
// returns it tells the model so.
var ErrDeclined = ToolError("the user declined")

// Confirm asks the user a question, and returns nil only after a yes. The
// handler must return any other error, except that it may handle [ErrDeclined].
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
	answer, err := elicit[confirmation](ctx, "confirm", message)
	if err == nil && !answer.Confirm {
		return ErrDeclined
	}
	return err
}

// Elicit asks the user to fill in a form, in the way of [Confirm]. Form is a
// struct of strings, numbers, booleans and lists with an enum, tagged as for
// [AddTool]. The answer is checked against it. Never ask for a secret this way.
func Elicit[Form any](ctx context.Context, message string) (Form, error) {
	return elicit[Form](ctx, "elicit", message)
}

func elicit[Form any](ctx context.Context, key, message string) (form Form, err error) {
	type params struct {
		Mode    string          `json:"mode"`
		Message string          `json:"message"`
		Schema  json.RawMessage `json:"requestedSchema"`
	}
	type result struct {
		Action  string          `json:"action"`
		Content json.RawMessage `json:"content"`
	}
	requested, rules, err := formSchema(reflect.TypeFor[Form]())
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
		err = infer.Unmarshal(content, &form)
	}
	if err != nil {
		return form, ToolError("the user's answer is invalid: %w", err)
	}
	return form, nil
}

func formSchema(form reflect.Type) ([]byte, *schema.Schema, error) {
	requested, _, err := infer.Input(form)
	if err != nil {
		return nil, nil, err
	}
	var shape struct {
		Properties map[string]struct {
			Type  string `json:"type"`
			Items struct {
				Enum []string `json:"enum"`
			} `json:"items"`
		} `json:"properties"`
	}
	flat := infer.Unmarshal(requested, &shape) == nil
	for _, field := range shape.Properties {
		flat = flat && field.Type != "object" && (field.Type != "array" || len(field.Items.Enum) > 0)
	}
	if !flat {
		return nil, nil, errors.New("a form holds only strings, numbers, booleans and lists of strings with an enum")
	}
	rules, err := schema.Compile(requested)
	return requested, rules, err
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
