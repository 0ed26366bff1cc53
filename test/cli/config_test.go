package cli_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mcpfront/mcpfront/test/testenv"
)

const (
	firstToken  = "first-token-0123456789abcdef0123456789"
	secondToken = "second-token-0123456789abcdef012345678"
)

func tokenConfig(token string) string {
	return "auth:\n  tokens: [{name: ci, token: " + token + "}]\n"
}

func TestBadConfigIsRefusedWithItsLine(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"name: a\npage_sise: 3":                              `line 2: unknown key "page_sise"; the nearest valid key is "page_size"`,
		"backends:\n- name: a\n  grpc: {traget: b}":          `line 3: backends[0].grpc: unknown key "traget"; the nearest valid key is "target"`,
		"\npage_size: many":                                  "line 2: page_size: expected a whole number",
		"\nready_timeout: -1s":                               "line 2: ready_timeout: must not be negative",
		"redis_prefix: /\nlease: 1ms":                        "line 2: lease must be at least",
		"drain: 25":                                          "line 1: drain: expected a duration with its unit",
		"secrets: hunter2":                                   "line 1: secrets: expected a list",
		"secrets: [hunter2]":                                 "line 1: secrets",
		"auth:\n  tokens: [{name: a, token:hunter2}]":        "line 2: auth.tokens[0]: unknown key, or no space after a colon",
		"auth: off":                                          `line 1: auth: expected "none"`,
		"auth:\n\ttokens: []":                                "line 2: YAML is indented with spaces",
		"name: a\nname: b":                                   "line 2: ",
		`redis: "${NOT_SET}"`:                                "line 1: redis: the environment variable NOT_SET is not set",
		"log_level: loud":                                    "line 1: log_level: expected debug, info, warn or error",
		"listen: 9000":                                       `line 1: listen: "9000" is not HOST:PORT`,
		"listen: 0.0.0.0:9000":                               "auth: none",
		"registry_listen: 0.0.0.0:9001":                      "registry_tokens",
		"tls: {cert: a.pem, key: b.pem}":                     "line 1: tls: open ",
		"tls:\n#  cert: a.pem":                               "line 1: tls: ",
		"views:\n  message: {tools: [a]}":                    `line 2: views: "message": the name is reserved`,
		"backends:\n- {name: a}\n- {name: b, prefix: /}":     `line 3: backends: "b": prefix`,
		"backends:\n- {name: a}\n- {name: a}":                `line 3: backends[1]: the name "a" is used twice`,
		"backends:\n- {name: a, openapi: {spec: a.yaml}}":    "a.yaml: no such file",
		"backends:\n- {prefix: a}":                           "line 2: backends[0]: name is missing",
		"backends:\n- {name: a, include: [b]}":               "line 2: backends[0]: without grpc, openapi or mcp",
		"backends:\n- {name: a, grpc: {}}":                   "line 2: backends[0]: ",
		"backends:\n- {name: a, grpc: {target: b}, mcp: {}}": "line 2: backends[0]: an entry takes only one",
	} {
		t.Run(want, func(t *testing.T) {
			run(t, "check", "--config", testenv.WriteFile(t, "front.yaml", config)).want(1, want).without("hunter2")
		})
	}
	run(t, append([]string{"serve", "--config", testenv.WriteFile(t, "front.yaml", "nam: a")}, freePorts...)...).want(1, "front.yaml: line 1: ")
	run(t, "check", "--config", "missing.yaml").want(1, "cannot read the config file missing.yaml")
	empty := testenv.WriteFile(t, "front.yaml", "")
	env{"MCPFRONT_PAGE_SIZE=many"}.run(t, "check", "--config", empty).want(1, "MCPFRONT_PAGE_SIZE: expected a whole number")
	env{"MCPFRONT_REGISTRY_TOKENS=a"}.run(t, "check", "--config", empty).want(1, "only in the config file")
	env{"MCPFRONT_LISTEN=0.0.0.0:9000", "MCPFRONT_AUTH=none"}.run(t, "check", "--config", empty).want(0, "file is empty")
}

func TestUnknownKeyGetsASuggestionOnlyIfOneIsNear(t *testing.T) {
	t.Parallel()
	for pair, want := range map[string]string{
		"oauth: {}":           `unknown key "oauth"`,
		"url: a":              `unknown key "url"`,
		"hunter2":             "unknown key, or no space after a colon",
		"naem: b":             `unknown key "naem"; the nearest valid key is "name"`,
		"forwardHeaders: [a]": `unknown key "forwardHeaders"; the nearest valid key is "forward_headers"`,
		"timeout_seconds: 1":  `unknown key "timeout_seconds"; the nearest valid key is "timeout"`,
		"prefix-hunter2":      `unknown key, or no space after a colon; the nearest valid key is "prefix"`,
	} {
		config := testenv.WriteFile(t, "front.yaml", "backends: [{name: a, "+pair+"}]")
		run(t, "check", "--config", config).want(1, "line 1: backends[0]: "+want+"\n").without("hunter2")
	}
}

func TestConfigFlagIsTakenOnce(t *testing.T) {
	t.Parallel()
	good, bad := testenv.WriteFile(t, "good.yaml", "{}"), testenv.WriteFile(t, "bad.yaml", "veiws: {}")
	for _, command := range []string{"serve", "demo", "stdio", "adapt", "check"} {
		run(t, command, "--config="+good, "-c", bad).want(2, "--config is given more than once")
	}
	env{"MCPFRONT_CONFIG=" + bad}.run(t, "check", "--config", good).want(0, "The config is valid.")
}

func TestFlagsBeatTheEnvironmentWhichBeatsTheFile(t *testing.T) {
	t.Parallel()
	taken, fromFlag, fromEnv := testenv.Listen(t, testenv.AnyPort).Addr().String(), testenv.Address(t), testenv.Address(t)
	config := fmt.Sprintf("listen: %[1]s\nadmin_listen: %[1]s\nregistry_listen: off\npath: /${TEAM}/mcp\nlog_format: json", taken)
	front := awaitReady(t, env{
		"MCPFRONT_CONFIG=" + testenv.WriteFile(t, "front.yaml", config), "TEAM=shop",
		"MCPFRONT_LISTEN=" + taken, "MCPFRONT_ADMIN_LISTEN=" + fromEnv,
		"MCPFRONT_PORT=tcp://10.0.0.1:9000", // Kubernetes sets this for a Service named mcpfront.
	}.command(t, "serve", "--listen", fromFlag))
	if front.URL() != "http://"+fromFlag+"/shop/mcp" || front.Admin != fromEnv || front.Registry != "off" {
		t.Fatalf("it listens at %s, %s and %s", front.URL(), front.Admin, front.Registry)
	}
	front.client("tools").want(0, "no tools")
}

func TestLegacyClientsCanBeTurnedAway(t *testing.T) {
	t.Parallel()
	for setting, status := range map[string]int{"true": 0, "false": 1} {
		front := env{"MCPFRONT_LEGACY_CLIENTS=" + setting}.start(t, "serve")
		run(t, "tools", "--url", strings.TrimSuffix(front.URL(), "/mcp")+"/sse").want(status)
	}
}

func TestCommandOfAnAdapterRunsInTheConfigsFolder(t *testing.T) {
	t.Parallel()
	config := testenv.WriteFile(t, "front.yaml", fmt.Sprintf("\uFEFFbackends:\r\n- name: child\r\n  mcp: {command: [%q, stdio, --openapi, pets.yaml]}\r\n", testenv.Build(t, "cmd/mcpfront")))
	replaceFile(t, filepath.Join(filepath.Dir(config), "pets.yaml"), startPets(t))
	front := start(t, "serve", "--config", config)
	front.eventually(`{"id":9007199254740993}`, "call", "getPet", "id=9007199254740993")
	if status := front.Stop(); status != 0 {
		t.Fatalf("exit status %d, want 0", status)
	}
}
