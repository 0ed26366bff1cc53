//go:build compat

package compat

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z-]+)  `)
	// flagLine matches a flag's short and long names, and the "=" of one that takes a value.
	flagLine = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--[a-z-]+=?)`)
	// flagVariable matches the environment variable that stands in for a flag.
	flagVariable = regexp.MustCompile(`\((\$[A-Z_]+)\)`)
)

func TestCommandsAndFlagsRemain(t *testing.T) {
	t.Parallel()
	_, list, _ := strings.Cut(released().help(t), "Commands:")
	commands := captures(commandLine, list)
	if !slices.Contains(commands, "serve") {
		t.Fatalf("cannot read the release's commands from:\n%s", list)
	}
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			before, now := flagsIn(released().help(t, command)), flagsIn(today(t).help(t, command))
			if !slices.Contains(before, "--help") {
				t.Fatalf("cannot read the release's flags: got %q", before)
			}
			for _, name := range before {
				if !slices.Contains(now, name) {
					t.Errorf("mcpfront %s has lost %s", command, name)
				}
			}
		})
	}
}

func (v version) help(t *testing.T, command ...string) string {
	t.Helper()
	return testenv.Output(t, testenv.Command(t, v.mcpfront(t), append(command, "--help")...))
}

func flagsIn(help string) []string {
	return slices.Concat(captures(flagLine, help), captures(flagVariable, help))
}

// captures returns the groups of all matches, except the empty ones.
func captures(pattern *regexp.Regexp, text string) (groups []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		groups = append(groups, match[1:]...)
	}
	return slices.DeleteFunc(groups, func(group string) bool { return group == "" })
}
