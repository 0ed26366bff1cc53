//go:build compat

package compat

import (
	"fmt"
	"testing"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

const token = "alice-0123456789abcdef"

// side is what one version brings to a mixed fleet: a frontend, and a backend with the version's name.
type side struct {
	// Client calls the frontend.
	fronttest.Client
	name     string
	frontend *testenv.Frontend
	backend  *testenv.Process
	// redis and config are the fleet's.
	redis  *testenv.Redis
	config string
	// caller is the subject that backends see. It is empty in a fleet without authentication.
	caller string
}

// bothWays runs a test from the release's side to today's and the other way
// round, each time in a new fleet with config added to its settings. What is
// sealed is tied to its caller, so it does this with a token and without.
func bothWays(t *testing.T, config string, test func(t *testing.T, from, to side)) {
	t.Parallel()
	for _, way := range [][2]version{{released(), today(t)}, {today(t), released()}} {
		for name, caller := range map[string]string{"anonymous": "", "with a token": "alice"} {
			t.Run(fmt.Sprintf("%s to %s/%s", way[0].name, way[1].name, name), func(t *testing.T) {
				t.Parallel()
				sides := startFleet(t, way, caller, config)
				test(t, sides[0], sides[1])
			})
		}
	}
}

// startFleet runs two frontends on one Redis. Each version's backend registers
// only with the other version's frontend, so its own learns of it from Redis.
func startFleet(t *testing.T, versions [2]version, caller, config string) (sides [2]side) {
	t.Helper()
	// A new fleet waits for half a lease before it is ready.
	redis := testenv.StartRedis(t)
	config = testenv.FleetConfig(redis.URL()) + "lease: 3s\n" + config + "\n"
	if caller != "" {
		config += fmt.Sprintf("auth: {tokens: [{name: %s, token: %s}]}\n", caller, token)
	}
	for i, v := range versions {
		frontend := testenv.NewFrontend(t)
		frontend.Program = v.mcpfront(t)
		client := fronttest.NewClient(t, frontend.URL())
		if caller != "" {
			client = client.WithToken(token)
		}
		client.Capabilities = `{"elicitation":{}}`
		sides[i] = side{Client: client, name: v.name, frontend: frontend, redis: redis, config: config, caller: caller}
	}
	testenv.StartFrontends(config, sides[0].frontend, sides[1].frontend)
	for i, v := range versions {
		sides[i].backend = testenv.Start(t, testenv.BuildIn(t, v.root, backendPackage), "-name", v.name, "-register", sides[1-i].frontend.Registry)
	}
	for _, s := range sides {
		s.frontend.WaitInstances(2)
	}
	return sides
}

// order returns the params of a call of the side's tool.
func (s side) order(arguments string) string {
	return fmt.Sprintf(`"name":%q,"arguments":%s`, s.name, arguments)
}

// note is the URI of a resource of the side's backend.
func (s side) note(id string) string { return s.name + "://notes/" + id }

// touch has the side's backend report a change, which it tells the other side's frontend.
func (s side) touch(id string) {
	s.T.Helper()
	s.Call(s.name, fmt.Sprintf(`{"touch":%q}`, s.note(id))).Succeeded()
}
