package config

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// BackendsFrom says where further backends come from.
type BackendsFrom struct {
	// Files are patterns of files, each of which has a list under "backends".
	Files      []string    `yaml:"files"`
	Kubernetes *Kubernetes `yaml:"kubernetes"`
}

// IsSet reports whether there is any source.
func (from BackendsFrom) IsSet() bool { return len(from.Files) > 0 || from.Kubernetes != nil }

// Kubernetes says which Services are looked at. Its methods take nil for none.
type Kubernetes struct {
	Namespaces []string `yaml:"namespaces"`
}

// AllNamespaces stands for the whole cluster.
const AllNamespaces = "*"

// Watched returns each namespace once, or only [AllNamespaces].
func (k *Kubernetes) Watched() []string {
	if k == nil {
		return nil
	} else if slices.Contains(k.Namespaces, AllNamespaces) {
		return []string{AllNamespaces}
	}
	return slices.Compact(slices.Sorted(slices.Values(k.Namespaces)))
}

// Covers reports whether a namespace is watched.
func (k *Kubernetes) Covers(namespace string) bool {
	return k != nil && (slices.Contains(k.Namespaces, namespace) || slices.Contains(k.Namespaces, AllNamespaces))
}

var dnsLabel = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$`)

// mayHave reports whether a Service that is watched could have a backend's name.
func (k *Kubernetes) mayHave(backend string) bool {
	namespace, service, _ := strings.Cut(backend, ".")
	return k.Covers(namespace) && dnsLabel.MatchString(namespace) && dnsLabel.MatchString(service)
}

// literal keeps the name of a folder from being read as a pattern.
var literal = strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]")

func (from BackendsFrom) resolvePatterns(folder string) {
	for i, pattern := range from.Files {
		if pattern != "" && !filepath.IsAbs(pattern) {
			pattern = filepath.Join(literal.Replace(folder), pattern)
		}
		if pattern != "" {
			from.Files[i] = filepath.Clean(pattern)
		}
	}
}

func (s *Settings) checkBackendsFrom() error {
	for i, pattern := range s.BackendsFrom.Files {
		_, err := filepath.Glob(pattern)
		if pattern == "" {
			err = errors.New("the pattern is empty")
		} else if strings.Contains(pattern, "**") {
			err = errors.New(`"**" is not supported; write a pattern for each depth, such as teams/*/*.yaml`)
		}
		if err != nil {
			return s.errorAt(fmt.Sprintf("backends_from.files[%d]", i), err)
		}
	}
	k := s.BackendsFrom.Kubernetes
	if k == nil {
		return nil
	} else if len(k.Namespaces) == 0 {
		return s.errorAt("backends_from.kubernetes", errors.New(`it needs namespaces, such as [shop, billing], or ["*"] for all`))
	}
	for i, namespace := range k.Namespaces {
		if namespace != AllNamespaces && !dnsLabel.MatchString(namespace) {
			return s.errorAt(fmt.Sprintf("backends_from.kubernetes.namespaces[%d]", i), errors.New(`this is neither the name of a namespace nor "*"`))
		}
	}
	return nil
}

// NotesOnBackendsFrom says what a check of the config has not seen of backends_from.
func (s *Settings) NotesOnBackendsFrom() (notes []string) {
	for _, pattern := range s.BackendsFrom.Files {
		if len(s.filesOf(pattern)) == 0 {
			notes = append(notes, fmt.Sprintf("backends_from: no file matches %s at present", pattern))
		}
	}
	if s.BackendsFrom.Kubernetes != nil {
		notes = append(notes, "backends_from: Kubernetes is not asked, so the backends of its Services are missing here")
	}
	return notes
}
