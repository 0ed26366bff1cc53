// Package teams_test tries backends_from on real processes, and on a real Kubernetes API server.
package teams_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
	"github.com/mcpfront/mcpfront/test/whoami"
)

// site is a frontend whose config file is in a folder of its own.
type site struct {
	*testenv.Frontend
	client fronttest.Client
	t      testing.TB
	folder string
}

func newSite(t testing.TB) *site {
	front := testenv.NewFrontend(t)
	return &site{front, fronttest.NewClient(t, front.URL()), t, t.TempDir()}
}

// write changes a file in one step, and returns its path.
func (s *site) write(name, content string) string {
	s.t.Helper()
	path, draft := filepath.Join(s.folder, name), filepath.Join(s.folder, ".draft")
	fronttest.Check(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	fronttest.Check(s.t, os.WriteFile(draft, []byte(content), 0o600))
	fronttest.Check(s.t, os.Rename(draft, path))
	return path
}

func (s *site) serve(config string) {
	s.t.Helper()
	s.Run("serve", "--config", s.write("mcpfront.yaml", config))
	s.WaitReady()
}

// adapt runs a process that registers with the site.
func (s *site) adapt(config string, env ...string) *testenv.Process {
	command := testenv.Command(s.t, s.Program, "adapt", "--register", s.Registry, "--config", s.write("adapt.yaml", config))
	command.Env = append(command.Env, env...)
	return testenv.StartCommand(s.t, command)
}

// page returns the text of the status page.
func (s *site) page() string { return string(s.AdminPage("/status.json")) }

func (s *site) awaitPage(parts ...string) {
	s.t.Helper()
	fronttest.Await(s.t, s.page, parts...)
}

func (s *site) awaitGone(part string) {
	s.t.Helper()
	s.WaitUntil(func() error {
		if page := s.page(); strings.Contains(page, part) {
			return fmt.Errorf("the status page still has %s: %.2000s", part, page)
		}
		return nil
	})
}

// instances returns the ids of each backend's instances. An adapter that is replaced gets another.
func (s *site) instances() map[string]string {
	ids := map[string]string{}
	for _, backend := range s.Status().Backends {
		for _, instance := range backend.Instances {
			ids[backend.Name] += instance.ID
		}
	}
	return ids
}

func (s *site) wantTools(names ...string) {
	s.t.Helper()
	if got := s.client.Tools(); !slices.Equal(got, names) {
		s.t.Fatalf("the tools are %q, want %q", got, names)
	}
}

// startServices returns services that take any token for the name of a user.
func startServices(t testing.TB) *whoami.Services {
	return whoami.Start(t, func(_, authorization string) (string, bool) {
		return strings.TrimPrefix(authorization, "Bearer "), true
	})
}
