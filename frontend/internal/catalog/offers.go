package catalog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/proto"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	"github.com/mcpfront/mcpfront/internal/contract"
	"github.com/mcpfront/mcpfront/internal/mcpapps"
	"github.com/mcpfront/mcpfront/internal/schema"
	"github.com/mcpfront/mcpfront/internal/uritemplate"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const anyObject = `{"type":"object","properties":{}}`

// variables finds a template's expressions, and keeps their operators.
var variables = regexp.MustCompile(`\{([+#./;?&]?)[^}]*\}`)

// largeSchema is the size of an input schema, about 4,000 tokens, above which the operator is warned.
const largeSchema = 16 << 10

func compileTool(offer *Offer, declared *pb.Tool) error {
	if err := cmp.Or(checkNamed(offer, declared.GetMeta()), checkFormerNames(declared.GetAliases())); err != nil {
		return err
	}
	if TaskTool(offer.Key) != nil {
		return errors.New("its name is that of a tool which the frontend adds")
	}
	tool := proto.CloneOf(declared)
	if len(tool.InputSchema) == 0 {
		tool.InputSchema = []byte(anyObject)
	}
	// The schemas are compiled here only to refuse one that is invalid.
	input, err := compileInput(tool.GetInputSchema(), tool.GetEnforcedInputSchema())
	if err != nil {
		return err
	}
	_ = (*jsontext.Value)(&tool.InputSchema).Compact() // It is valid by now.
	written, output := tool.InputSchema, tool.OutputSchema
	tool.InputSchema = schema.PublishInput(written)
	offer.describeInput(tool, input)
	if len(output) > 0 {
		if output, tool.OutputSchema, err = checkOutput(offer, output); err != nil {
			return fmt.Errorf("output: %w", err)
		}
	}

	offer.JSON = wire.ToolEntry(tool)
	offer.report.InputSchema, offer.report.OutputSchema = offer.shared(tool.InputSchema), offer.shared(tool.OutputSchema)
	offer.Input = lazyInput(offer.shared(written), tool.GetEnforcedInputSchema())
	if published := offer.report.InputSchema; len(tool.EnforcedInputSchema) > 0 && input.SaysNothing() {
		offer.published = sync.OnceValue(func() *schema.Schema { return schema.CompileOutline(published) })
	}
	if output := offer.shared(output); len(output) > 0 {
		offer.Output = sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(output) })
	}
	offer.timeout = tool.GetTimeout().AsDuration()
	offer.Repeatable = contract.Repeatable(tool)
	offer.Route, offer.hints = tool.GetRoute(), hintsOf(tool.GetAnnotations())
	offer.formerNames, offer.appName, offer.ui = tool.GetAliases(), tool.GetAppName(), mcpapps.ParseTool(tool.GetMeta())
	offer.Task, offer.title = tool.GetTask(), cmp.Or(tool.GetTitle(), tool.GetAnnotations().GetTitle())
	offer.report.Description, offer.report.Task = tool.GetDescription(), offer.Task != 0
	return nil
}

// shared returns the same bytes from inside the offer's JSON if they stand there, so that they are held only once.
func (o *Offer) shared(text []byte) []byte {
	if at := bytes.Index(o.JSON, text); at >= 0 && len(text) > 0 {
		return o.JSON[at : at+len(text) : at+len(text)]
	}
	return text
}

// describeInput notes the secrets among a tool's arguments, and what the operator should know of their schema.
func (o *Offer) describeInput(tool *pb.Tool, input *schema.Schema) {
	for _, name := range slices.Concat(schema.SecretNames(tool.GetInputSchema()), schema.SecretNames(tool.GetEnforcedInputSchema())) {
		o.Secrets = append(o.Secrets, schema.Fold(name))
	}
	o.report.Warnings = slices.Concat(tool.GetWarnings(), schema.Warnings(tool.GetInputSchema()))
	if size := len(tool.GetInputSchema()); size > largeSchema {
		o.warn("its input schema has %d bytes, which a model reads with every request; over %d is large", size, largeSchema)
	}
	for _, pattern := range input.Unenforced {
		o.warn("the pattern `%s` cannot be compiled, so it is left to the backend", pattern)
	}
}

func (o *Offer) warn(format string, args ...any) {
	o.report.Warnings = append(o.report.Warnings, fmt.Sprintf(format, args...))
}

// checkOutput returns an output schema without its spaces, and as it is published.
func checkOutput(offer *Offer, declared jsontext.Value) (compact, published []byte, _ error) {
	if _, err := schema.Compile(declared); err != nil {
		return nil, nil, err
	}
	_ = declared.Compact() // It is valid by now.
	var root struct {
		Type string `json:"type"`
	}
	offer.PlainOutput = json.Unmarshal(declared, &root) != nil || root.Type != "object"
	published, dropped := schema.PublishOutput(declared)
	for _, pattern := range dropped {
		offer.warn("the pattern `%s` is dropped from the output schema, because JavaScript clients refuse it", pattern)
	}
	return declared, published, nil
}

// lazyInput returns a function that calls [compileInput] on its first use, and keeps the result. The schemas must be known to be valid.
func lazyInput(input, rules []byte) func() *schema.Schema {
	return sync.OnceValue(func() *schema.Schema {
		compiled, _ := compileInput(input, rules)
		return compiled
	})
}

// compileInput returns what arguments are checked against: rules, or without them input.
func compileInput(input, rules []byte) (*schema.Schema, error) {
	published, err := schema.CompileInput(input)
	if err != nil {
		return nil, fmt.Errorf("input: %w", err)
	}
	if len(rules) == 0 {
		return published, nil
	}
	enforced, err := schema.Compile(rules)
	if err != nil {
		return nil, fmt.Errorf("enforced input: %w", err)
	}
	enforced.Headers = published.Headers
	return enforced, nil
}

func compilePrompt(offer *Offer, prompt *pb.Prompt) error {
	if err := checkNamed(offer, prompt.GetMeta()); err != nil {
		return err
	}
	for _, argument := range prompt.GetArguments() {
		if argument.GetRequired() {
			offer.Required = append(offer.Required, argument.GetName())
		}
	}
	offer.JSON, offer.report.Description = wire.PromptEntry(prompt), prompt.GetDescription()
	return nil
}

func compileResource(offer *Offer, resource *pb.Resource) error {
	if err := cmp.Or(contract.CheckURI(offer.Key), checkListed(resource.GetName(), resource.GetMeta())); err != nil {
		return err
	}
	offer.literal = offer.Key
	offer.keepAppSettings(resource.GetMeta())
	offer.JSON, offer.report.Description = wire.ResourceEntry(resource), resource.GetDescription()
	return nil
}

func compileTemplate(offer *Offer, template *pb.ResourceTemplate) error {
	var err error
	offer.template, err = uritemplate.Parse(offer.Key)
	if err := cmp.Or(err, contract.CheckURI(offer.Key), checkListed(template.GetName(), template.GetMeta())); err != nil {
		return err
	}
	offer.literal = offer.template.Literal()
	offer.claim = variables.ReplaceAllString(offer.claim, "{$1}")
	if !offer.template.Standard() {
		// It yields to every standard template, so it must not put one out of the catalog.
		offer.claim = "lenient " + offer.claim
	}
	offer.keepAppSettings(template.GetMeta())
	offer.JSON, offer.report.Description = wire.TemplateEntry(template), template.GetDescription()
	return nil
}

func (o *Offer) keepAppSettings(meta []byte) {
	if strings.HasPrefix(o.Key, mcpapps.Scheme) {
		o.AppSettings = mcpapps.Settings(meta)
	}
}

func compilePrefix(offer *Offer, prefix *pb.UriPrefix) error {
	offer.literal, offer.listed = offer.Key, prefix.GetListed()
	return contract.CheckURI(offer.Key)
}

func checkNamed(offer *Offer, meta []byte) error {
	return cmp.Or(contract.CheckName(offer.Key, contract.MaxName), wire.CheckMeta(meta))
}

func checkListed(name string, meta []byte) error {
	if name == "" {
		return errors.New("it has no name")
	}
	return wire.CheckMeta(meta)
}
