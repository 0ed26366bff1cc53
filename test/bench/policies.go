//go:build linux

package main

import "github.com/mcpfront/mcpfront/test/bench/internal/work"

// policies compares calls that a policy allows with one that has none.
func (b *bench) policies() {
	heading("A small call under a policy: the server's CPU, with 64 connections")
	under := func(name, keys string) *job {
		return b.startServing(name, "policies: [{tools: ["+work.Tool+"], "+keys+"}]\n").smallCall()
	}
	all := b.costs(connections,
		b.startServing("mcpfront", "").smallCall(),
		under("with a rule", `require: "arguments.quantity <= 100"`),
		under("with a rule of three terms", `require: "arguments.quantity <= 100 && arguments.productCode in ['COMIC_BOOKS', 'TOYS'] && caller.subject != 'guest'"`),
		under("with an interpreted rule", `require: "arguments.productCode.matches('^[A-Z_]+$')"`))
	judge("with a rule / without", all[1].over(all[0]), "", 1.05)
	judge("with a rule of three terms / without", all[2].over(all[0]), "", 1.05)
	judge("with an interpreted rule / without", all[3].over(all[0]), "", 1.05)
}
