// Package contract holds the rules of the backend contract that the .proto
// files state in comments, for both sides to share.
package contract

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
)

// The gRPC metadata with which a frontend proves itself to an instance.
const (
	InstanceIDKey     = "mcpfront-instance-id"
	InstanceSecretKey = "mcpfront-instance-secret"
)

const (
	// MaxMessageBytes is the default limit of one message, on every hop.
	MaxMessageBytes = 16 << 20
	// MaxChanges is the most resources that one Notify may name.
	MaxChanges = 1000
	// MaxBackendName is the longest name of a backend.
	MaxBackendName = 64
	// MaxName is the longest name of a tool or prompt, and the longest
	// instance id, secret or digest.
	MaxName = 128
)

var namePattern = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)

// CheckName says why name cannot be used where at most limit characters fit.
func CheckName(name string, limit int) error {
	if len(name) > limit || !namePattern.MatchString(name) {
		return fmt.Errorf(`a name has 1 to %d characters of A-Z, a-z, 0-9, "_", "-" and "."`, limit)
	}
	return nil
}

// NewReference returns what a client is told of a failure whose cause goes to a log.
func NewReference() string { return strings.ToLower(rand.Text()[:12]) }
