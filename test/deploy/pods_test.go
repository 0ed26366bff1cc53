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
type machine struct {
	release
	pods map[string]pod
	// ports holds the address of each named container port.
	ports map[string]string
	// moves holds pairs of a text in the cluster and its stand-in.
	moves []string
}

// runPods returns the address of the MCP Service, once the pods pass their probes.
func (r release) runPods() string {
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
	return strings.NewReplacer(m.moves...).Replace("mcpfront:9000")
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
	moves := slices.Clone(m.moves)
	for _, mount := range c.VolumeMounts {
		folder := m.TempDir()
		moves = append(moves, mount.MountPath, folder)
		for _, volume := range p.Spec.Volumes {
			if volume.Name == mount.Name && volume.Secret.SecretName != "" {
				m.mount(volume.Secret.SecretName, folder)
			}
		}
	}
	var env []string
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

func (m machine) mount(secret, folder string) {
	for name, content := range m.secret(secret) {
		fronttest.Check(m.T, os.WriteFile(filepath.Join(folder, name), []byte(strings.NewReplacer(m.moves...).Replace(string(content))), 0o600))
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
