//go:build linux

package main

import (
	"fmt"
	"slices"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

type largeResult struct {
	kind string
	mib  int
}

// largeResults come in pairs, of which the second is ten times the first.
var largeResults = []largeResult{{"text", 1}, {"text", 10}, {"cyrillic", 1}, {"cyrillic", 10}, {"structured", 1}, {"structured", 10}}

func (r largeResult) tool() string { return fmt.Sprint(r.kind, r.mib) }

func (r largeResult) text() string {
	switch r.kind {
	case "text":
		return work.Prose(work.English, r.mib<<20)
	case "cyrillic":
		return work.Prose(work.Russian, r.mib<<20)
	}
	return work.Rows(r.mib << 20)
}

func (r largeResult) encode() *pb.ToolResult {
	if r.kind != "structured" {
		return &pb.ToolResult{Content: []*pb.Content{{Kind: &pb.Content_Text{Text: r.text()}}}}
	}
	return &pb.ToolResult{StructuredContent: []byte(r.text())}
}

func (b *bench) results() {
	for pair := range slices.Chunk(largeResults, 2) {
		heading(fmt.Sprintf("A large %s result: the server's CPU, with one connection", pair[0].kind))
		var jobs []*job
		var before []float64
		for _, r := range pair {
			for _, s := range []*server{b.startFloor(), b.startServing("mcpfront", "")} {
				s.name += fmt.Sprintf(", %d MiB", r.mib)
				s.smallCall().flood(1, b.span)
				before = append(before, s.resident())
				jobs = append(jobs, s.call(r.tool(), r.text()))
			}
		}
		all := b.costs(1, jobs...)
		target := 2.0
		if pair[0].kind == "structured" {
			target = 2.5
		}
		met := judge("mcpfront / floor, 1 MiB", all[1].over(all[0]), "", target)
		met = judge("mcpfront / floor, 10 MiB", all[3].over(all[2]), "", target) && met
		show("floor, 10 MiB / 1 MiB", all[2].over(all[0]), "")
		judge("mcpfront, 10 MiB / 1 MiB", all[3].over(all[1]), "", 10)
		size := float64(pair[1].mib << 10)
		show("floor, added peak memory / 10 MiB", series{(jobs[2].peak() - before[2]) / size}, "")
		judge("mcpfront, added peak memory / 10 MiB", series{(jobs[3].peak() - before[3]) / size}, "", 4)
		b.explainCPU(met, 1, func() *job { return b.startServing("mcpfront", "").call(pair[0].tool(), pair[0].text()) })
		b.stopAll()
	}
}
