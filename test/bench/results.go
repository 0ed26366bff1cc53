//go:build linux

package main

import (
	"fmt"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
	"github.com/mcpfront/mcpfront/test/bench/internal/work"
)

type largeResult struct {
	kind string
	mib  int
}

// largeResults come in pairs, of which the second is ten times the first.
var largeResults = []largeResult{{"text", 1}, {"text", 10}, {"structured", 1}, {"structured", 10}}

func (r largeResult) tool() string { return fmt.Sprint(r.kind, r.mib) }

func (r largeResult) text() string {
	if r.kind == "text" {
		return work.Prose(r.mib << 20)
	}
	return work.Rows(r.mib << 20)
}

func (r largeResult) encode() *pb.ToolResult {
	if r.kind == "text" {
		return &pb.ToolResult{Content: []*pb.Content{{Kind: &pb.Content_Text{Text: r.text()}}}}
	}
	return &pb.ToolResult{StructuredContent: []byte(r.text())}
}

func (b *bench) results() {
	var smaller series
	for _, r := range largeResults {
		heading(fmt.Sprintf("A %s result of %d MiB: the server's CPU, with one connection", r.kind, r.mib))
		floor, front := b.startFloor(), b.startServing("mcpfront", "")
		var before [2]float64
		for i, s := range []*server{floor, front} {
			s.smallCall().flood(1, b.span)
			before[i] = s.resident()
		}
		all := b.costs(1, floor.call(r.tool(), r.text()), front.call(r.tool(), r.text()))
		judge("mcpfront / floor", all[1].over(all[0]), "", 2)
		if r.mib == 1 {
			smaller = all[1]
		} else {
			judge("mcpfront / its CPU for a tenth of the size", all[1].over(smaller), "", 10)
			size := float64(r.mib << 10)
			show("the floor's added peak memory / size", series{(floor.peak() - before[0]) / size}, "")
			judge("mcpfront's added peak memory / size", series{(front.peak() - before[1]) / size}, "", 4)
		}
		b.stopAll()
	}
}
