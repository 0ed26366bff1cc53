package client

import (
	"bytes"
	"cmp"
	"context"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// ErrTool means that the tool ran and reported an error, which has been printed.
var ErrTool = errors.New("the tool reported an error")

// ErrArguments marks arguments that could not be read. Nothing was called.
var ErrArguments = errors.New("cannot read the arguments")

// Call calls a tool and prints its result. Words are NAME=VALUE pairs, or one
// JSON object, or "-" for an object on In. Yes confirms whatever the tool asks.
func (c *Client) Call(ctx context.Context, name string, words []string, yes bool) error {
	arguments, err := c.readArguments(words)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrArguments, err)
	}
	bar := progressBar{out: c.Err, width: columns(c.Err)}
	answer := c.answerer(yes, bar)
	s, err := c.connect(ctx, withTasks(c.sdk(mcp.ClientOptions{ElicitationHandler: answer})), bar.draw)
	if err != nil {
		return err
	}
	defer s.close()
	object, err := arguments.encode(ctx, s, name)
	if err != nil {
		return err
	}
	params := &mcp.CallToolParams{Name: name, Arguments: stdjson.RawMessage(object)}
	if bar.width > 0 {
		params.SetProgressToken("call")
	}
	if _, err = s.CallTool(ctx, params); err != nil {
		bar.erase()
		return s.http.explain(ctx, err)
	}
	result, err := follower{s, bar, answer}.finish(ctx, params)
	if bar.erase(); err != nil {
		return err
	}
	if isError, err := c.printResult(result); err != nil || !isError {
		return err
	}
	if answer == nil && bytes.Contains(result, []byte("capability elicitation")) {
		_, _ = fmt.Fprintln(c.Err, "To confirm, run this on a terminal or with --yes.")
	}
	return ErrTool
}

// Untyped reads words as [Client.Call] does, for a tool whose schema is not at hand. A pair's value is JSON if it can be, and otherwise text.
func (c *Client) Untyped(words []string) (jsontext.Value, error) {
	arguments, err := c.readArguments(words)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrArguments, err)
	}
	return arguments.typedBy(objectSchema{})
}

// arguments are either an object or pairs.
type arguments struct {
	object jsontext.Value
	pairs  map[string]string
}

func (c *Client) readArguments(words []string) (arguments, error) {
	if len(words) == 1 && (words[0] == "-" || strings.HasPrefix(strings.TrimSpace(words[0]), "{")) {
		return c.readObject(words[0])
	}
	pairs := map[string]string{}
	for _, word := range words {
		name, text, ok := strings.Cut(word, "=")
		if !ok || name == "" {
			return arguments{}, fmt.Errorf("%q is neither NAME=VALUE nor one JSON object", word)
		}
		if _, repeated := pairs[name]; repeated {
			return arguments{}, fmt.Errorf("%s is given twice; write a list as JSON", name)
		}
		pairs[name] = text
	}
	return arguments{object: jsontext.Value("{}"), pairs: pairs}, nil
}

func (c *Client) readObject(word string) (_ arguments, err error) {
	object := []byte(word)
	if word == "-" {
		if object, err = io.ReadAll(c.In); err != nil {
			return arguments{}, err
		}
	}
	value := jsontext.Value(bytes.TrimPrefix(object, []byte("\uFEFF")))
	if err := value.Format(); err != nil {
		return arguments{}, fmt.Errorf("invalid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	}
	if value.Kind() != '{' {
		return arguments{}, errors.New("the JSON must be an object")
	}
	return arguments{object: value}, nil
}

// encode gives pairs the types of the tool's schema.
func (a arguments) encode(ctx context.Context, s *session, name string) (jsontext.Value, error) {
	if len(a.pairs) == 0 {
		return a.object, nil
	}
	tools, err := s.tools(ctx)
	if err != nil {
		return nil, err
	}
	// The server says best why a tool is not listed, so it is called all the same.
	called, listed := findTool(tools, name)
	if _, searches := findTool(tools, searchTool); !listed && searches {
		found, err := s.search(ctx, name)
		if err != nil {
			return nil, err
		}
		called, _ = findTool(readTools(found.Tools), name)
	}
	return a.typedBy(called.InputSchema)
}

func (a arguments) typedBy(schema objectSchema) (_ jsontext.Value, err error) {
	if len(a.pairs) == 0 {
		return a.object, nil
	}
	values := map[string]jsontext.Value{}
	for key, text := range a.pairs {
		if values[key], err = schema.value(key, text); err != nil {
			return nil, fmt.Errorf("%w: %s is not UTF-8", ErrArguments, key)
		}
	}
	return json.Marshal(values, json.Deterministic(true))
}

// content is a block of a result, or the resource that one embeds.
type content struct {
	Type     string   `json:"type"`
	Text     *string  `json:"text"`
	URI      string   `json:"uri"`
	MIMEType string   `json:"mimeType"`
	Resource *content `json:"resource"`
}

func (b content) String() string {
	switch {
	case b.Text != nil:
		return *b.Text
	case b.Resource != nil:
		return b.Resource.String()
	case b.Type == "resource_link":
		return b.URI
	}
	return fmt.Sprintf("[%s: --json prints its data]", cmp.Or(b.MIMEType, b.URI, b.Type))
}

func (c *Client) printResult(sent jsontext.Value) (isError bool, _ error) {
	var result struct {
		Content    []content      `json:"content"`
		Structured jsontext.Value `json:"structuredContent"`
		IsError    bool           `json:"isError"`
	}
	err := json.Unmarshal(sent, &result, lenient)
	out := c.Out
	if result.IsError {
		out = c.Err
	}
	switch {
	case c.JSON:
		return result.IsError, PrintJSON(c.Out, sent)
	case err != nil:
		return false, fmt.Errorf("read the result: %w", err)
	case len(result.Content) == 0 && result.Structured != nil:
		return result.IsError, PrintJSON(out, result.Structured)
	}
	for _, block := range result.Content {
		if err := printText(out, block.String()); err != nil {
			return false, err
		}
	}
	return result.IsError, nil
}
