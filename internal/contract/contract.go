// Package contract holds the rules of the backend contract that the .proto
// files state in comments, for both sides to share.
package contract

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The gRPC metadata with which a frontend proves itself to an instance.
const (
	InstanceIDKey     = "mcpfront-instance-id"
	InstanceSecretKey = "mcpfront-instance-secret"
)

const (
	// MaxMessageBytes is the default limit of one message, on every hop.
	MaxMessageBytes = 16 << 20
	// MaxJSONDepth is the default limit of a message's nesting.
	MaxJSONDepth = 128
	// ListPatience is how long a backend has for a page of its resources.
	ListPatience = 5 * time.Second
	// MaxCalls is the default limit of one frontend's calls in flight to one backend.
	MaxCalls = 1024
	// MaxChanges is the most resources that one Notify may name.
	MaxChanges = 1000
	// MaxTaskReports is the most runs that one ReportTasks may name.
	MaxTaskReports = 1000
	// MaxCheckpointBytes bounds a task's checkpoint.
	MaxCheckpointBytes = 256 << 10
	// MaxBackendName is the longest name of a backend.
	MaxBackendName = 64
	// MaxName is the longest name of a tool or prompt, and the longest
	// instance id, secret or digest.
	MaxName = 128
)

// Fixed flow-control windows spare each call the pings with which gRPC would
// measure the connection.
const (
	StreamWindow     = 4 << 20
	ConnectionWindow = 16 << 20
)

var (
	namePattern   = regexp.MustCompile(`^[A-Za-z0-9_.-]+$`)
	schemePattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:`)
)

// CheckName says why name cannot be used where at most limit characters fit.
func CheckName(name string, limit int) error {
	if len(name) > limit || !namePattern.MatchString(name) {
		return fmt.Errorf(`a name has 1 to %d characters of A-Z, a-z, 0-9, "_", "-" and "."`, limit)
	}
	return nil
}

// CheckURI says why uri cannot name a resource, a template or a prefix.
func CheckURI(uri string) error {
	if !schemePattern.MatchString(uri) {
		return errors.New(`it must start with a scheme, such as "stock:"`)
	}
	return nil
}

// TaskStatus cuts a task's status message to 1 KiB, since every poll carries it.
func TaskStatus(message string) string {
	return strings.ToValidUTF8(message[:min(len(message), 1024)], "")
}

// NewReference returns what a client is told of a failure whose cause goes to a log.
func NewReference() string { return strings.ToLower(rand.Text()[:12]) }

// scopePattern is OAuth's scope-token, which can stand in a challenge.
var scopePattern = regexp.MustCompile(`^[!#-\[\]-~]+$`)

// CheckScopes refuses a scope that OAuth does not allow.
func CheckScopes(scopes []string) error {
	for _, scope := range scopes {
		if !scopePattern.MatchString(scope) {
			return fmt.Errorf("the scope %q must be visible ASCII without spaces, quotes or backslashes", scope)
		}
	}
	return nil
}

// maxCursorBytes bounds a backend's cursor, which travels through the client.
const maxCursorBytes = 4 << 10

// CheckPage says why a page of resources is no answer to a request.
func CheckPage(request *pb.ListResourcesRequest, page *pb.ResourcePage) error {
	switch next := page.GetNextCursor(); {
	case len(page.GetResources()) > int(request.GetLimit()):
		return fmt.Errorf("the page has %d resources, and the limit was %d", len(page.GetResources()), request.GetLimit())
	case len(next) > maxCursorBytes:
		return fmt.Errorf("the next cursor has %d bytes, over the limit of %d", len(next), maxCursorBytes)
	case len(next) > 0 && bytes.Equal(next, request.GetCursor()):
		return errors.New("the next cursor is the one that was given, so the list would never end")
	}
	return nil
}
