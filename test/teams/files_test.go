package teams_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const fromFiles = "backends_from: {files: [teams/*.yaml, teams/*/*.yaml]}\n"

func list(entries ...string) string {
	return "backends:\n  - " + strings.Join(entries, "\n  - ") + "\n"
}

func TestFilesAreFollowedAndABadOneHarmsNoOther(t *testing.T) {
	t.Parallel()
	s, services := newSite(t), startServices(t)
	s.write("teams/a/backends.yaml", list(services.Entry("rest", "include: [rest]", "prefix: a_")))
	s.write("teams/broken.yaml", "backends:\n  - name: x\n    grcp: {}\n")
	s.write("teams/.hidden.yaml", list(services.Entry("mcp")))
	s.write("teams/..data/copy.yaml", list(services.Entry("mcp")))
	s.serve(fromFiles)
	s.wantTools("a_rest")
	s.awaitPage(`teams/broken.yaml: line 3: backends[0]: unknown key \"grcp\"`, "the file is not in use")
	fronttest.Contains(t, string(s.AdminPage("/")), "broken.yaml: line 3")
	fronttest.Contains(t, string(s.AdminPage("/metrics")), `mcpfront_backends_from_problems{source="file"} 1`, "mcpfront_config_reload_refused 0")
	first := s.instances()["rest"]

	path := s.write("teams/b/backends.yaml", "\uFEFF"+strings.ReplaceAll(list(services.Entry("grpc")), "\n", "\r\n"))
	s.client.WaitTools("a_rest", "grpc")
	for mistake, told := range map[string]string{
		list(services.Entry("grpc"), "{name: y, prefix: 'a b'}"):                  "b/backends.yaml: line 3: backends: \\\"y\\\": prefix",
		list(services.Entry("grpc", "caller_headers: {X-User: 'caller.nobody'}")): "b/backends.yaml: line 2: backends: \\\"grpc\\\": caller_headers.X-User",
		"auth: none\n": `b/backends.yaml: line 1: unknown key \"auth\"`,
		"":             "b/backends.yaml: it is empty",
	} {
		s.write("teams/b/backends.yaml", mistake)
		s.awaitPage(told, "last good entries stay")
		s.client.Call("grpc", `{}`).Succeeded()
	}
	// The config itself can still change.
	s.write("mcpfront.yaml", fromFiles+list(services.Entry("mcp", "include: [mcp]")))
	s.client.WaitTools("a_rest", "grpc", "mcp")

	s.write("teams/b/backends.yaml", list(services.Entry("grpc", "prefix: b_")))
	s.client.WaitTools("a_rest", "b_grpc", "mcp")
	fronttest.Check(t, os.Remove(path))
	fronttest.Check(t, os.Remove(filepath.Join(s.folder, "teams/broken.yaml")))
	s.client.WaitTools("a_rest", "mcp")
	s.awaitGone("backends_from")
	if s.instances()["rest"] != first {
		t.Error("another file's changes have replaced an adapter")
	}
	s.write("mcpfront.yaml", "{}")
	s.client.WaitTools()
}

func TestANameStaysWithTheFileThatHasIt(t *testing.T) {
	t.Parallel()
	s, services := newSite(t), startServices(t)
	owner := s.write("teams/z/backends.yaml", list(services.Entry("rest", "include: [rest]", "prefix: z_")))
	s.serve(fromFiles + list("{name: own}"))
	rival := s.write("teams/a/backends.yaml", list(services.Entry("grpc"), services.Entry("rest", "include: [rest]", "prefix: a_"), "{name: own}"))
	s.awaitPage(rival+`: line 3: the name \"rest\" is taken by `+owner+": line 2", rival+`: line 4: the name \"own\" is taken by `, "mcpfront.yaml: line 3")
	s.client.WaitTools("grpc", "z_rest")
	s.write("teams/z/backends.yaml", "# It has moved.\n")
	s.client.WaitTools("a_rest", "grpc")
}

func TestAFileHasItsOwnFolderAndItsSecretsRotate(t *testing.T) {
	t.Parallel()
	s, services := newSite(t), startServices(t)
	entry := services.Entry("rest", "include: [rest]", `headers: {Authorization: "Bearer ${file:token}"}`)
	s.write("teams/a/backends.yaml", list(entry))
	s.serve(fromFiles)
	s.awaitPage("cannot use the file")
	s.write("teams/a/token", "first-secret\n")
	s.client.WaitTools("rest")
	s.client.Call("rest", `{}`).Succeeded("token=(first-secret)")
	adapter := s.instances()["rest"]

	s.write("teams/a/backends.yaml", list(entry, `{name: x, prefix: "${file:token} "}`))
	s.awaitPage("last good entries stay")
	s.write("teams/a/token", "second-secret\n")
	fronttest.Await(t, func() string { return s.client.Call("rest", `{}`).Text }, "token=(second-secret)")
	s.awaitPage("last good entries stay")
	if fronttest.Lacks(t, s.page()+s.Logs(), "-secret"); s.instances()["rest"] != adapter {
		t.Error("the rotation has replaced the adapter")
	}
}

func TestAdaptFollowsFilesAndShowsTheirMistakesOnTheFrontend(t *testing.T) {
	t.Parallel()
	s, services := newSite(t), startServices(t)
	s.serve("{}")
	s.adapt(fromFiles).WaitLog("serving backends")
	s.write("teams/a.yaml", list(services.Entry("grpc")))
	s.client.WaitTools("grpc")
	path := s.write("teams/a.yaml", "backends:\n\t- oops\n")
	s.awaitPage("a.yaml: line 2: YAML is indented with spaces")
	s.client.Call("grpc", `{}`).Succeeded()
	fronttest.Check(t, os.Remove(path))
	s.client.WaitTools()
	s.awaitGone("backends_from")
}

func TestCheckReadsTheFiles(t *testing.T) {
	t.Parallel()
	s, services := newSite(t), startServices(t)
	check := func(config string, status int, parts ...string) {
		t.Helper()
		process := testenv.StartCommand(t, testenv.Command(t, testenv.Build(t, "cmd/mcpfront"), "check", "--config", s.write("mcpfront.yaml", config)))
		if got := process.Wait(); got != status {
			t.Errorf("%s ends with %d: %s", config, got, process.Logs())
		}
		fronttest.Contains(t, process.Logs(), parts...)
	}
	s.write("teams/a.yaml", list(services.Entry("grpc", "prefix: a_")))
	check(fromFiles, 0, "a_grpc", "no file matches", "teams/*/*.yaml")
	check("backends_from: {files: ['*.yaml'], kubernetes: {namespaces: [shop]}}\nbackends: [{name: shop.a, headers: {A: b}}]", 0, "Kubernetes is not asked")
	check("backends_from: {kubernetes: {namespaces: [shop]}}\nbackends: [{name: other.a, headers: {A: b}}]", 1, "line 2", "without grpc, openapi or mcp")
	check("backends_from: {kubernetes: {}}", 1, "line 1", "needs namespaces")
	check("backends_from: {kubernetes: {namespaces: ['team-*']}}", 1, "neither the name of a namespace")
	check("backends_from: {files: ['teams/**/*.yaml']}", 1, "not supported")
	check("backends_from: {files: ['teams/[']}", 1, "syntax error")
	s.write("teams/b.yaml", "backends: {name: b}")
	check(fromFiles, 1, "a_grpc", "b.yaml: line 1")

	s.Run("serve", "--config", s.write("mcpfront.yaml", "\nbackends_from: {kubernetes: {namespaces: [shop]}}"))
	if s.Wait() != 1 {
		t.Error("a frontend starts without a way to Kubernetes")
	}
	fronttest.Contains(t, s.Logs(), "line 2", "KUBECONFIG")
}
