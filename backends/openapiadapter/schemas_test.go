package openapiadapter_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/backends/adapter"
	"github.com/mcpfront/mcpfront/frontend"
	"github.com/mcpfront/mcpfront/test/fronttest"
)

// posting returns a document with the operation add, whose body has a schema, and with named schemas.
func posting(body, named string) string {
	return "openapi: 3.0.3\npaths: {/a: {post: {operationId: add, requestBody: {required: true, content: {application/json: {schema: " +
		body + "}}}}}}\ncomponents:\n  schemas:" + strings.ReplaceAll(named, "\n", "\n    ")
}

func TestSubtypesOfADiscriminatorArePublishedAndSent(t *testing.T) {
	const named = `
Pet:
  required: [kind]
  additionalProperties: false
  properties: {kind: {type: string}, friend: {$ref: "#/components/schemas/Pet"}}
  discriminator: {propertyName: kind, mapping: {dog: "#/components/schemas/Dog", cat: Cat, gone: "#/nowhere"}}
Dog: {allOf: [{$ref: "#/components/schemas/Pet"}, {required: [bark], properties: {bark: {type: integer}}}]}
Cat: {allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {lives: {type: integer}}}]}
Lizard: {allOf: [{$ref: "#/components/schemas/Pet"}, {properties: {scales: {type: boolean}}}]}`
	client := adapt(t, posting(`{$ref: "#/components/schemas/Pet"}`, named), fronttest.Echo, adapter.Options{})
	fronttest.Contains(t, inputSchema(client, "add"), `"bark":{`, `"lives":{`, `"scales":{`, `kind=\"dog\", bark (required)`, `kind=\"Lizard\", scales`, `"required":["kind"]`)
	for _, pet := range []string{`{"kind":"dog","bark":3,"friend":{"kind":"cat","lives":9}}`, `{"kind":"Lizard","scales":true}`, `{"kind":"fish"}`} {
		client.Succeeds("add", pet, "\n"+pet)
	}
	client.Fails("add", `{"kind":"dog"}`, "bark")
	client.Fails("add", `{"kind":"cat","friend":{"kind":"dog","bark":"loud"}}`, "friend.bark")
	client.Fails("add", `{"kind":"cat","friend":{"kind":"cat","typo":1}}`, "typo")

	client = adapt(t, posting(`{$ref: "#/components/schemas/Cat"}`, named), fronttest.Echo, adapter.Options{})
	client.Fails("add", `{"kind":"cat","bark":1}`, "bark")
}

func TestEachAlternativeShowsAndCanBeSent(t *testing.T) {
	client := adapt(t, posting(`{properties: {
  must: {anyOf: [{$ref: "#/components/schemas/Match"}, {type: array, items: {$ref: "#/components/schemas/Match"}}, {nullable: true}]},
  owner: {required: [id]},
  droplets: {required: [ids], properties: {$ref: "#/components/schemas/Fields"}},
  size: {oneOf: [{type: string}, {type: string, enum: [small]}]},
  one: {oneOf: [{required: [a]}, {required: [b]}]},
  port: {type: string, format: int-or-string}}}`, `
Match: {required: [key], properties: {key: {type: string}}}
Fields: {ids: {type: array, items: {type: integer}}}`), fronttest.Echo, adapter.Options{})
	fronttest.Contains(t, inputSchema(client, "add"),
		`"items":{"properties":{"key":{"type":"string"}},"required":["key"],"type":"object"},"properties":{"key":{"type":"string"}},"required":["key"],"type":["object","array"]}`,
		`"owner":{"properties":{"id":{`, `"ids":{"items":{"type":"integer"}`, `Known values: \"small\"`, `- a (required)\n- b (required)`, `"port":{"type":["integer","string"]}`)
	for _, body := range []string{
		`{"must":{"key":"a"}}`, `{"must":[{"key":"a"}]}`, `{"must":null}`, `{"owner":{"id":1}}`, `{"droplets":{"ids":[1]}}`, `{"size":"small"}`, `{"port":8080}`, `{"port":"80"}`,
	} {
		client.Succeeds("add", body, "\n"+body)
	}
	client.Fails("add", `{"droplets":{"ids":[true]}}`, "droplets.ids.0")
	client.Fails("add", `{"one":{"a":1,"b":1}}`, "one")
}

func TestDescriptionsArePlainText(t *testing.T) {
	client := adapt(t, `
openapi: 3.0.3
paths:
  /a:
    get:
      operationId: get
      summary: <b>Find</b> it
      description: <p>Returns a <a href="/docs">charge</a> &amp; its <code>id</code>.</p>
      parameters: [{name: q, in: query, description: "<p>A List<String></p>"}]
`, http.NotFound, adapter.Options{})
	if tool := client.Tool("get"); tool.Title != "Find it" || tool.Description != "Find it\n\nReturns a charge & its `id`." {
		t.Errorf("got %q and %q", tool.Title, tool.Description)
	}
	fronttest.Contains(t, inputSchema(client, "get"), `"description":"A List<String>"`)
}

func TestSchemaThatCannotBeMadeSmallIsReported(t *testing.T) {
	var fields strings.Builder
	for i := range 700 {
		fmt.Fprintf(&fields, "field%d: {type: string},", i)
	}
	a := start(t, describe(t, posting("{properties: {"+fields.String()+"}}", " {}"), http.NotFound), adapter.Options{})
	offer := fronttest.Start(t, frontend.Config{}, a.Backend()).Status().Backends[0].Offers[0]
	fronttest.Contains(t, fmt.Sprint(offer.Warnings), "over 16384 is large")
	fronttest.Contains(t, string(offer.InputSchema), `"field699"`)
}

func TestPublishedSchemaIsClosedJustWhereUnknownFieldsAreRefused(t *testing.T) {
	const named = `
Closed: {additionalProperties: false, properties: {a: {type: string}}}
Open: {properties: {b: {type: string}}}`
	closed, open := `{$ref: "#/components/schemas/Closed"}`, `{$ref: "#/components/schemas/Open"}`
	for field, refuses := range map[string]bool{
		closed: true, open: false, `{type: object, additionalProperties: false}`: true,
		`{properties: {a: {type: string}}, unevaluatedProperties: false}`: true,
		"{allOf: [" + closed + "," + open + "]}":                          true, "{anyOf: [" + closed + "," + open + "]}": false,
	} {
		client := adapt(t, posting(`{properties: {inner: `+field+`}}`, named), fronttest.Echo, adapter.Options{})
		published := inputSchema(client, "add")
		if want := map[bool]int{false: 1, true: 2}[refuses]; strings.Count(published, `"additionalProperties":false`) != want {
			t.Errorf("%s is published as %s", field, published)
		}
		client.Fails("add", `{"typo":1}`, "typo")
		if refused := strings.HasPrefix(client.Call("add", `{"inner":{"typo":1}}`), "isError"); refused != refuses {
			t.Errorf("an unknown field in %s is refused: %t", field, refused)
		}
	}
	client := adapt(t, posting(`{additionalProperties: true, properties: {a: {type: string}}}`, named), fronttest.Echo, adapter.Options{})
	fronttest.Lacks(t, inputSchema(client, "add"), `"additionalProperties":false`)
}
