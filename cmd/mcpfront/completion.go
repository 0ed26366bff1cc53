package main

import (
	"fmt"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (completionCommand) Help() string {
	return `Examples:

	source <(mcpfront completion bash)
	mcpfront completion fish | source`
}

// Each script has the shell run mcpfront with COMP_LINE set.
var completionScripts = map[string]string{
	"bash": "complete -C mcpfront mcpfront",
	"zsh":  "autoload -U +X bashcompinit && bashcompinit\ncomplete -C mcpfront mcpfront",
	"fish": "complete -c mcpfront -f -a '(env COMP_LINE=(commandline -cp) mcpfront)'",
}

func (c completionCommand) Run() error {
	_, err := fmt.Println(completionScripts[c.Shell])
	return err
}

// answerShell prints completions and exits, if a shell is asking for them.
func answerShell(parser *kong.Kong) {
	kongplete.Complete(parser, kongplete.WithPredictor("file", complete.PredictFiles("*")))
}
