package deploy_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mcpfront/mcpfront/test/fronttest"
	"github.com/mcpfront/mcpfront/test/testenv"
)

// machine runs one pod of each Deployment as a process, from what the API
// server holds. It changes only addresses, to loopback ones, and mount paths.
// A service account's token comes in a kubeconfig file.
type machine struct {
	release
	pods map[string]pod
	// ports holds the address of each named container port.
	ports map[string]string
	// moves holds pairs of a text in the cluster and its stand-in.
	moves []string
}

// runPods returns the address of the MCP Service, once the pods pass their probes.
func (r release) runPods() string { return r.runMachine().ports["mcp"] }

func (r release) runMachine() machine {
	r.Helper()
	m := machine{release: r, pods: map[string]pod{}, ports: map[string]string{}, moves: []string{"0.0.0.0:9100", "127.0.0.1"}}
	var listens []string
	for name, spec := range specs[struct{ Template pod }](r, "/apis/apps/v1", "deployments") {
		m.pods[name] = spec.Template
		for _, port := range spec.Template.Spec.Containers[0].Ports {
			address := testenv.Address(r.T)
			m.ports[port.Name] = address
			number := strconv.Itoa(port.ContainerPort)
			listens = append(listens, ": :"+number, ": "+address, "\x00"+number+"\x00", "\x00"+testenv.Port(address)+"\x00")
		}
	}
	for name, service := range specs[service](r, "/api/v1", "services") {
		m.moves = append(m.moves, fmt.Sprintf("%s:%d", name, service.Ports[0].Port), m.endpoint(service))
	}
	m.moves = append(m.moves, listens...)

	processes := map[string]*testenv.Process{}
	for name, pod := range m.pods {
		processes[name] = m.start(pod)
	}
	for name, process := range processes {
		c := m.pods[name].Spec.Containers[0]
		for _, probe := range []probe{c.StartupProbe, c.ReadinessProbe, c.LivenessProbe} {
			process.WaitUntil(func() error { return m.probe(probe) })
		}
	}
	if service := strings.NewReplacer(m.moves...).Replace("mcpfront:9000"); service != m.ports["mcp"] {
		r.Fatalf("the Service mcpfront leads to %s", service)
	}
	return m
}

// endpoint finds the one port that a Service selects.
func (m machine) endpoint(s service) string {
	var found []string
	for _, pod := range m.pods {
		selected := maps.Clone(pod.Metadata.Labels)
		maps.Copy(selected, s.Selector)
		for _, port := range pod.Spec.Containers[0].Ports {
			if maps.Equal(selected, pod.Metadata.Labels) && port.Name == s.Ports[0].TargetPort {
				found = append(found, m.ports[port.Name])
			}
		}
	}
	if len(found) != 1 {
		m.Fatalf("the Service %+v selects %d ports", s, len(found))
	}
	return found[0]
}

func (m machine) start(p pod) *testenv.Process {
	c := p.Spec.Containers[0]
	moves, folders := slices.Clone(m.moves), map[string]string{}
	for _, mount := range c.VolumeMounts {
		folders[mount.Name] = m.TempDir()
		moves = append(moves, mount.MountPath, folders[mount.Name])
	}
	for _, volume := range p.Spec.Volumes {
		for _, source := range volume.Projected.Sources {
			m.mount(source.ConfigMap.Name, source.Secret.Name, folders[volume.Name], strings.NewReplacer(moves...))
		}
	}
	for _, first := range p.Spec.InitContainers {
		line := strings.Split(strings.NewReplacer(moves...).Replace(strings.Join(first.Command, "\x00")), "\x00")
		testenv.Output(m.T, testenv.Command(m.T, line[0], line[1:]...))
	}
	var env []string
	if p.Spec.AutomountServiceAccountToken {
		env = append(env, "KUBECONFIG="+m.kube.ConfigOf(m.namespace, p.Spec.ServiceAccountName))
	}
	for _, variable := range c.Env {
		value := variable.Value
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			if value = string(m.secret(ref.Name)[ref.Key]); value == "" {
				m.Fatalf("the Secret %s has no %s", ref.Name, ref.Key)
			}
		} else if variable.ValueFrom.FieldRef.FieldPath == "status.podIP" {
			value = "127.0.0.1"
		}
		env = append(env, variable.Name+"="+value)
		moves = append(moves, "$("+variable.Name+")", value)
	}
	line := strings.NewReplacer(moves...).Replace(strings.Join(slices.Concat(c.Command, c.Args), "\x00"))
	return startContainer(m.T, strings.Split(line, "\x00"), env)
}

// mount writes the files of a ConfigMap, or else of a Secret.
func (m machine) mount(configMap, secret, folder string, moves *strings.Replacer) {
	files := map[string]string{}
	if configMap != "" {
		files = m.configMap(configMap)
	} else {
		for name, content := range m.secret(secret) {
			files[name] = string(content)
		}
	}
	for name, content := range files {
		fronttest.Check(m.T, os.WriteFile(filepath.Join(folder, name), []byte(moves.Replace(content)), 0o600))
	}
}

func (m machine) probe(p probe) error {
	if p.HTTPGet == nil {
		return nil
	}
	response, err := http.Get("http://" + m.ports[p.HTTPGet.Port] + p.HTTPGet.Path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the probe %s got %s", p.HTTPGet.Path, response.Status)
	}
	return nil
}
