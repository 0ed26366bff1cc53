package httptool

import (
	"bytes"
	"errors"
	"mime"
	"mime/multipart"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Format is a way to write a body.
type Format int

// The formats, the best first.
const (
	JSONBody Format = iota
	FormBody
	MultipartBody
	// TextBody is a string, sent as it is.
	TextBody
	// BinaryBody cannot be written.
	BinaryBody
)

// FormatOf returns the format of a media type.
func FormatOf(mediaType string) Format {
	switch name := essence(mediaType); {
	case strings.HasSuffix(name, "/json"), strings.HasSuffix(name, "+json"):
		return JSONBody
	case name == "application/x-www-form-urlencoded":
		return FormBody
	case name == "multipart/form-data":
		return MultipartBody
	case strings.HasPrefix(name, "text/"), strings.HasSuffix(name, "xml"), strings.HasSuffix(name, "yaml"), strings.HasSuffix(name, "ndjson"):
		return TextBody
	default:
		return BinaryBody
	}
}

// essence is a media type in lower case, without its parameters.
func essence(mediaType string) string {
	name, _, _ := mime.ParseMediaType(mediaType)
	return name
}

// Body says how a request's body is written.
type Body struct {
	// MediaType is the Content-Type. Empty: there is no body.
	MediaType string
	// Always sends an empty object when no argument goes into the body.
	Always bool
	// Styles has the style of a form's fields, by name. The others are [Repeated].
	Styles map[string]Param
}

// encode returns the body and its Content-Type, which is empty if there is none.
func (b Body) encode(d *draft) ([]byte, string, error) {
	value := d.whole
	if value == nil && (len(d.fields) > 0 || b.Always) {
		value = Object(d.fields)
	}
	if value == nil {
		return nil, "", nil
	}
	switch FormatOf(b.MediaType) {
	case JSONBody:
		return value, b.MediaType, nil
	case FormBody:
		fields, err := b.fields(value, escape)
		return []byte(encode(fields)), b.MediaType, err
	case MultipartBody:
		return b.multipart(value)
	default:
		plain, err := text(value)
		return []byte(plain), b.MediaType, err
	}
}

func (b Body) fields(object jsontext.Value, escape func(string) string) ([]field, error) {
	if object.Kind() != '{' {
		return nil, errors.New("is a form, so it must be an object")
	}
	members, err := Members(object)
	if err != nil {
		return nil, err
	}
	var fields []field
	for _, member := range members {
		param, styled := b.Styles[member.Name]
		if param.Name = member.Name; !styled {
			param.Style = Repeated
		}
		more, err := param.fields(member.Value, escape)
		if err != nil {
			return nil, err
		}
		fields = append(fields, more...)
	}
	return fields, nil
}

func (b Body) multipart(object jsontext.Value) ([]byte, string, error) {
	fields, err := b.fields(object, verbatim)
	if err != nil {
		return nil, "", err
	}
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, field := range fields {
		if err := form.WriteField(field.name, field.value); err != nil {
			return nil, "", err
		}
	}
	err = form.Close()
	return body.Bytes(), form.FormDataContentType(), err
}
