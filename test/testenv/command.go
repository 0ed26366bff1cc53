package testenv

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// Command returns a command that runs in an empty folder, without the
// developer's own settings for mcpfront, its telemetry and Kubernetes.
func Command(t testing.TB, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = t.TempDir()
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "MCPFRONT_") || strings.HasPrefix(variable, "OTEL_") || strings.HasPrefix(variable, "KUBE")
	})
	return command
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &stderr)
	}
	return string(output)
}

// ReadFile returns the text of a file that must exist.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}
