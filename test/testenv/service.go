package testenv

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// KubeService is a Kubernetes Service with one port, which is named "main".
type KubeService struct {
	// Address is its cluster address and port.
	Address string

	t               testing.TB
	kube            *Kube
	namespace, name string
}

// NewService creates a Service without the label. Nothing listens at its address yet.
func (k *Kube) NewService(t testing.TB, namespace, name string) KubeService {
	t.Helper()
	port := Port(Address(t))
	var created struct{ Spec struct{ ClusterIP string } }
	answer, err := k.Request(http.MethodPost, "/api/v1/namespaces/"+namespace+"/services",
		fmt.Sprintf(`{metadata: {name: %s}, spec: {ports: [{name: main, port: %s}]}}`, name, port))
	check(t, err)
	check(t, json.Unmarshal(answer, &created))
	return KubeService{net.JoinHostPort(created.Spec.ClusterIP, port), t, k, namespace, name}
}

// Forward passes the connections to the Service on to an address, as kube-proxy would.
func (s KubeService) Forward(target string) KubeService {
	listener := Listen(s.t, s.Address)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(client, target)
		}
	}()
	return s
}

func relay(client net.Conn, target string) {
	defer client.Close()
	server, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // Either side may end it.
	}()
	_, _ = io.Copy(client, server)
}

// Expose gives the Service the label and this annotation.
func (s KubeService) Expose(annotation string) KubeService {
	s.t.Helper()
	quoted, _ := json.Marshal(annotation) // A string always encodes.
	s.Patch(`{"metadata":{"labels":{"mcpfront/expose":"true"},"annotations":{"mcpfront/backend":` + string(quoted) + `}}}`)
	return s
}

// Patch sends a merge patch.
func (s KubeService) Patch(patch string) {
	s.t.Helper()
	s.request(http.MethodPatch, "services/"+s.name, patch)
}

// Delete deletes the Service.
func (s KubeService) Delete() { s.t.Helper(); s.request(http.MethodDelete, "services/"+s.name, "") }

// Events returns those on the Service, one "type reason: message" on each line.
func (s KubeService) Events() string {
	s.t.Helper()
	var list struct {
		Items []struct{ Type, Reason, Message string }
	}
	check(s.t, json.Unmarshal(s.request(http.MethodGet, "events?fieldSelector=involvedObject.kind=Service,involvedObject.name="+s.name, ""), &list))
	var lines strings.Builder
	for _, event := range list.Items {
		fmt.Fprintf(&lines, "%s %s: %s\n", event.Type, event.Reason, event.Message)
	}
	return lines.String()
}

func (s KubeService) request(method, path, body string) []byte {
	s.t.Helper()
	answer, err := s.kube.Request(method, "/api/v1/namespaces/"+s.namespace+"/"+path, body)
	check(s.t, err)
	return answer
}
