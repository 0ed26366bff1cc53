package catalog

import (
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
	var err error
	if offer.Input, err = compileInput(tool); err != nil {
		return err
	}
	_ = (*jsontext.Value)(&tool.InputSchema).Compact() // It is valid by now.
	tool.InputSchema = schema.PublishInput(tool.InputSchema)
	if declared := tool.InputSchema; len(tool.EnforcedInputSchema) > 0 && offer.Input.SaysNothing() {
		offer.published = sync.OnceValue(func() *schema.Schema { return schema.CompileOutline(declared) })
	}
	for _, name := range slices.Concat(schema.SecretNames(tool.InputSchema), schema.SecretNames(tool.EnforcedInputSchema)) {
		offer.Secrets = append(offer.Secrets, schema.Fold(name))
	}
	offer.report.Warnings = slices.Concat(tool.Warnings, schema.Warnings(tool.InputSchema))
	if len(tool.InputSchema) > largeSchema {
		offer.warn("its input schema has %d bytes, which a model reads with every request; over %d is large", len(tool.InputSchema), largeSchema)
	}
	for _, pattern := range offer.Input.Unenforced {
		offer.warn("the pattern `%s` cannot be compiled, so it is left to the backend", pattern)
	}
	if len(tool.OutputSchema) > 0 {
		if tool.OutputSchema, err = compileOutput(offer, tool.OutputSchema); err != nil {
			return fmt.Errorf("output: %w", err)
		}
	}

	offer.JSON = wire.ToolEntry(tool)
	offer.Timeout = tool.GetTimeout().AsDuration()
	offer.Repeatable = contract.Repeatable(tool)
	offer.Route, offer.hints = tool.GetRoute(), hintsOf(tool.GetAnnotations())
	offer.formerNames, offer.appName, offer.ui = tool.GetAliases(), tool.GetAppName(), mcpapps.ParseTool(tool.GetMeta())
	offer.Task, offer.title = tool.GetTask(), cmp.Or(tool.GetTitle(), tool.GetAnnotations().GetTitle())
	offer.report.Description, offer.report.Task = tool.GetDescription(), offer.Task != 0
	offer.report.InputSchema, offer.report.OutputSchema = tool.InputSchema, tool.OutputSchema
	return nil
}

func (o *Offer) warn(format string, args ...any) {
	o.report.Warnings = append(o.report.Warnings, fmt.Sprintf(format, args...))
}

// compileOutput checks an output schema, and returns it as it is published.
func compileOutput(offer *Offer, declared jsontext.Value) ([]byte, error) {
	if _, err := schema.Compile(declared); err != nil {
		return nil, err
	}
	_ = declared.Compact() // It is valid by now.
	offer.Output = sync.OnceValues(func() (*schema.Schema, error) { return schema.Compile(declared) })
	var root struct {
		Type string `json:"type"`
	}
	offer.PlainOutput = json.Unmarshal(declared, &root) != nil || root.Type != "object"
	published, dropped := schema.PublishOutput(declared)
	for _, pattern := range dropped {
		offer.warn("the pattern `%s` is dropped from the output schema, because JavaScript clients refuse it", pattern)
	}
	return published, nil
}

func compileInput(tool *pb.Tool) (*schema.Schema, error) {
	published, err := schema.CompileInput(tool.GetInputSchema())
	if err != nil {
		return nil, fmt.Errorf("input: %w", err)
	}
	if len(tool.GetEnforcedInputSchema()) == 0 {
		return published, nil
	}
	enforced, err := schema.Compile(tool.GetEnforcedInputSchema())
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
	offer.literal, offer.Listed = offer.Key, prefix.GetListed()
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
