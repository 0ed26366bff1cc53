package openapiadapter

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/mcpfront/mcpfront/backends/openapiadapter/internal/apischema"
	"github.com/mcpfront/mcpfront/internal/httptool"
)

var errUpload = errors.New("uploads are not supported")

// addBody makes each field of a plain object an argument. Any other body is one argument.
func (m *mapper) addBody(in *input, body *openapi3.RequestBody) error {
	declared := bestType(body.Content)
	if declared == "" {
		return nil
	}
	media, mediaType := body.Content[declared], concrete(declared)
	format, value := httptool.FormatOf(mediaType), m.read(media.Schema)
	switch {
	case format == httptool.BinaryBody, format != httptool.TextBody && value.IsFile():
		return fmt.Errorf("its body is a file or binary (%s): %w", declared, errUpload)
	case format == httptool.TextBody && !value.Is("string"):
		value = apischema.String().Noted("Text of the type " + mediaType + ".")
	}
	if err := value.Check(); err != nil {
		return err
	}
	in.request.Body = httptool.Body{MediaType: mediaType, Styles: styles(media.Encoding)}
	// Many servers refuse a request without a body, where the document only forgot to require it.
	method := in.request.Method
	empty := value.NeedsNothing()
	in.request.Body.Always = body.Required || empty && (method == http.MethodPost || method == http.MethodPut || method == http.MethodPatch)
	if fields := value.Fields(); len(fields) > 0 {
		return in.addFields(fields, value.Others(), body.Required)
	}
	in.arguments = append(in.arguments, argument{
		Param: httptool.Param{Name: "body", In: httptool.AsBody}, schema: value.Described(body.Description), required: body.Required && !empty,
	})
	return nil
}

func (in *input) addFields(fields []apischema.Field, others *apischema.Schema, bodyRequired bool) error {
	multipart, before := httptool.FormatOf(in.request.Body.MediaType) == httptool.MultipartBody, len(in.arguments)
	for i, field := range fields {
		if multipart && field.Schema.IsFile() {
			if field.Required || i == len(fields)-1 && len(in.arguments) == before {
				return fmt.Errorf("the field %q is a file: %w", field.Name, errUpload)
			}
			continue
		}
		in.arguments = append(in.arguments, argument{
			Param: httptool.Param{Name: field.Name, In: httptool.InBody}, schema: field.Schema,
			required: field.Required && bodyRequired, withBody: field.Required && !bodyRequired,
		})
	}
	if in.others = others; others != nil {
		in.request.Rest = httptool.InBody
	}
	return nil
}

// styles returns the styles that a form's fields state.
func styles(encodings map[string]*openapi3.Encoding) map[string]httptool.Param {
	styles := map[string]httptool.Param{}
	for name, encoding := range encodings {
		if method := encoding.SerializationMethod(); encoding.Style != "" || encoding.Explode != nil {
			styles[name] = httptool.Param{Style: httptool.Style(method.Style), Explode: method.Explode}
		} else if httptool.FormatOf(encoding.ContentType) == httptool.JSONBody {
			styles[name] = httptool.Param{Style: httptool.JSON}
		}
	}
	return styles
}
