//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// This file measures the search on sets of the Berkeley Function Calling Leaderboard. docs/search.md says where to get them.

type example struct {
	ID    string `json:"id"`
	Turns [][]struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"question"`
	Functions []struct {
		Name        string         `json:"name"`
		Description string         `json:"description"`
		Parameters  jsontext.Value `json:"parameters"`
	} `json:"function"`
	// Calls are in the file of answers. Each is keyed by the tool's name.
	Calls []map[string]jsontext.Value `json:"ground_truth"`
}

func readExamples(path string) (examples []example) {
	for line := range bytes.Lines(bytes.TrimSpace(must(os.ReadFile(path)))) {
		var next example
		check(json.Unmarshal(line, &next))
		examples = append(examples, next)
	}
	return examples
}

// jsonTypes turns the sets' names of Python's types into those of JSON Schema.
var jsonTypes = strings.NewReplacer(`"type": "dict"`, `"type": "object"`, `"type": "float"`, `"type": "number"`,
	`"type": "tuple"`, `"type": "array"`, `"type": "any"`, `"type": "string"`)

func (b *bench) recall() {
	if b.bfcl == "" {
		return
	}
	heading("The share of the right tools among the first five that a search finds")
	for _, set := range []string{"live_multiple", "multiple", "parallel_multiple", "live_simple"} {
		file := "BFCL_v4_" + set + ".json"
		examples, answers := readExamples(filepath.Join(b.bfcl, file)), readExamples(filepath.Join(b.bfcl, "possible_answer", file))
		s, tools := b.servePool(examples)
		var sum float64
		for i, asked := range examples {
			if answers[i].ID != asked.ID {
				check(fmt.Errorf("%s has the answer %s", asked.ID, answers[i].ID))
			}
			_, found := s.search(asked.query())
			sum += answers[i].share(found)
		}
		fmt.Printf("  %-48s %10.3f\n", fmt.Sprintf("%s: %d tools, %d requests", set, tools, len(examples)), sum/float64(len(examples)))
		b.stopAll()
	}
}

// servePool serves the tools of all examples. Of those with one name, the first counts.
func (b *bench) servePool(examples []example) (_ *server, count int) {
	manifest := &pb.Manifest{}
	for _, e := range examples {
		for _, f := range e.Functions {
			if !slices.ContainsFunc(manifest.Tools, func(tool *pb.Tool) bool { return tool.GetName() == f.Name }) {
				manifest.Tools = append(manifest.Tools, &pb.Tool{Name: f.Name, Description: f.Description, InputSchema: []byte(jsonTypes.Replace(string(f.Parameters)))})
			}
		}
	}
	s := b.startFrontend("mcpfront", "search: {}\n")
	b.backends.join(s, "pool", &pb.DescribeResponse{Digest: "pool", Manifest: manifest})
	s.wantTools(len(manifest.Tools))
	return s, len(manifest.Tools)
}

// query is what the user has said.
func (e example) query() string {
	var said []string
	for _, message := range e.Turns[0] {
		if message.Role == "user" {
			said = append(said, message.Content)
		}
	}
	return strings.Join(said, " ")
}

// share is the part of an answer's different tools that has been found.
func (e example) share(found []string) float64 {
	right := map[string]bool{}
	for _, call := range e.Calls {
		for name := range call {
			right[name] = true
		}
	}
	return float64(len(slices.DeleteFunc(found, func(name string) bool { return !right[name] }))) / float64(len(right))
}
