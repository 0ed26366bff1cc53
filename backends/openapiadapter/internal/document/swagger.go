package document

import (
	"cmp"
	"slices"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"

	"github.com/mcpfront/mcpfront/internal/httptool"
)

// convert turns a Swagger 2.0 operation into one of OpenAPI 3.
func (d *Document) convert(trimmed, node Node, parameters []Node) (*openapi3.Operation, error) {
	var kept, fields []Node
	formats := map[string]string{}
	for _, parameter := range parameters {
		formats[Text(parameter["in"])+" "+Text(parameter["name"])] = Text(parameter["collectionFormat"])
		if parameter["in"] == "formData" {
			fields = append(fields, parameter)
			continue
		}
		short := d.trim(parameter)
		if short["schema"] == nil {
			// A plain parameter has its schema's keywords itself.
			short["schema"] = d.keep(parameter)
		}
		kept = append(kept, short)
	}
	consumes := d.mediaTypes(node, "consumes")
	if len(fields) > 0 {
		kept, consumes = append(kept, d.form(fields)), formTypes(consumes)
	}
	trimmed["parameters"], trimmed["produces"] = kept, d.mediaTypes(node, "produces")
	var old openapi2.Operation
	if err := remarshal(trimmed, &old); err != nil {
		return nil, err
	}
	operation, err := openapi2conv.ToV3Operation(&openapi3.Components{}, nil, &old, consumes)
	if err != nil {
		return nil, err
	}
	restyle(operation, fields, formats)
	return operation, nil
}

func (d *Document) mediaTypes(node Node, key string) []string {
	declared, own := node[key]
	if !own {
		declared = d.root[key]
	}
	var types []string
	for _, value := range List(declared) {
		types = append(types, Text(value))
	}
	return types
}

// form joins formData parameters into one body parameter.
func (d *Document) form(fields []Node) Node {
	properties, required := Node{}, []any{}
	for _, field := range fields {
		name := Text(field["name"])
		if properties[name] = field; True(field["required"]) {
			required = append(required, name)
		}
	}
	schema := Node{"type": "object", "properties": properties, "required": required}
	return Node{"in": "body", "name": "body", "required": len(required) > 0, "schema": d.keep(schema)}
}

func formTypes(consumes []string) []string {
	forms := slices.DeleteFunc(consumes, func(mediaType string) bool {
		format := httptool.FormatOf(mediaType)
		return format != httptool.FormBody && format != httptool.MultipartBody
	})
	if len(forms) == 0 {
		return []string{"application/x-www-form-urlencoded"}
	}
	return forms
}

// restyle applies each collectionFormat. kin-openapi does so only in a query,
// and neither for "tsv" nor for the default, which is "csv".
func restyle(operation *openapi3.Operation, fields []Node, formats map[string]string) {
	styles := map[string]httptool.Style{"ssv": httptool.SpaceDelimited, "pipes": httptool.PipeDelimited, "tsv": httptool.TabDelimited}
	for _, ref := range operation.Parameters {
		format := formats[ref.Value.In+" "+ref.Value.Name]
		ref.Value.Style, ref.Value.Explode = string(styles[format]), new(format == "multi")
	}
	for _, field := range fields {
		format := Text(field["collectionFormat"])
		encoding := &openapi3.Encoding{Style: string(styles[format]), Explode: new(format == "multi")}
		for _, media := range operation.RequestBody.Value.Content {
			media.WithEncoding(Text(field["name"]), encoding)
		}
	}
}

func (d *Document) swaggerServer() string {
	host, basePath := Text(d.root["host"]), Text(d.root["basePath"])
	if host == "" {
		return basePath
	}
	// Without a scheme, it is that of the document's own URL.
	scheme := ""
	for _, name := range List(d.root["schemes"]) {
		if name == "https" || name == "http" && scheme == "" {
			scheme = Text(name) + ":"
		}
	}
	return scheme + "//" + host + cmp.Or(basePath, "/")
}
