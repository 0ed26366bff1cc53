package kube

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"time"
)

// A Service asks to be exposed with the label, and says how in the annotation.
const (
	Label      = "mcpfront/expose"
	Annotation = "mcpfront/backend"
)

// Service is as much of a Kubernetes Service as is needed.
type Service struct {
	Metadata struct {
		Namespace   string    `json:"namespace"`
		Name        string    `json:"name"`
		UID         string    `json:"uid"`
		Version     string    `json:"resourceVersion"`
		Created     time.Time `json:"creationTimestamp"`
		Annotations struct {
			Backend string `json:"mcpfront/backend"`
		} `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Type      string `json:"type"`
		ClusterIP string `json:"clusterIP"`
		Ports     []struct {
			Name     string `json:"name"`
			Port     uint16 `json:"port"`
			Protocol string `json:"protocol"`
		} `json:"ports"`
	} `json:"spec"`
}

// Backend is the name of the Service's backend.
func (s *Service) Backend() string { return s.Metadata.Namespace + "." + s.Metadata.Name }

// Address returns the cluster address with one of the Service's TCP ports, by its name or number. If it has only one, port may be empty.
func (s *Service) Address(port string) (netip.AddrPort, error) {
	ip, err := netip.ParseAddr(s.Spec.ClusterIP)
	if s.Spec.Type == "ExternalName" {
		return netip.AddrPort{}, errors.New("a Service of the type ExternalName is refused, since calls go only to a Service's own cluster address")
	} else if err != nil {
		return netip.AddrPort{}, errors.New("a headless Service has no cluster address to call; expose one that has")
	}
	var numbers []uint16
	var all []string
	for _, p := range s.Spec.Ports {
		if number := strconv.Itoa(int(p.Port)); p.Protocol == "TCP" {
			if all = append(all, strings.TrimSpace(number+" "+p.Name)); port == "" || port == number || port == p.Name {
				numbers = append(numbers, p.Port)
			}
		}
	}
	if len(numbers) != 1 {
		return netip.AddrPort{}, fmt.Errorf("port in the annotation %s must name one of the Service's TCP ports, and not a targetPort: %s", Annotation, strings.Join(all, ", "))
	}
	return netip.AddrPortFrom(ip, numbers[0]), nil
}
