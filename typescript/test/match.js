// Reads lists of templates with URIs from its standard input, and writes which template reads each URI, with its
// variables.
import { json } from "node:stream/consumers";
import { Backend, ToolError } from "@mcpfront/backend";
import { TestClient } from "@mcpfront/backend/testing";

const answers = [];
for (const { templates, uris } of await json(process.stdin)) {
  const backend = new Backend("match");
  for (const template of templates)
    backend.template(template, {}, (variables) => JSON.stringify({ template, variables }));
  for (const uri of uris) {
    answers.push(
      await new TestClient(backend)
        .readResource(uri)
        .then(JSON.parse, (error) => (error instanceof ToolError ? {} : Promise.reject(error))),
    );
  }
}
console.log(JSON.stringify(answers));
