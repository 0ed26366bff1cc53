// Package status describes one replica for its operator, as a page and as JSON.
package status

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// Report is what one replica knows. Its JSON form is served at /status.json.
type Report struct {
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	// State is "starting", "ready", "unhealthy" or "draining".
	State     string `json:"state"`
	Listeners int    `json:"listeners"`
	// Redis is nil for a single replica.
	Redis    *Redis    `json:"redis,omitzero"`
	Backends []Backend `json:"backends"`
	// Search is nil unless the endpoint of the whole catalog searches.
	Search  *Search  `json:"search,omitzero"`
	Views   []View   `json:"views"`
	Issuers []Issuer `json:"issuers"`
	// Refused lists recent registrations that failed as a whole.
	Refused []Refusal `json:"refused"`
	// Warnings concern the catalog as a whole.
	Warnings []string `json:"warnings"`
	// OfAbsent names the settings that match nothing, but may be meant for a backend that offers nothing yet.
	// Unless the config names such a backend, they are among the Warnings too.
	OfAbsent []string `json:"ofAbsent,omitempty"`
	// SizeWarnings repeats those of Warnings that only say that a list or the instructions are too long for some clients.
	SizeWarnings []string `json:"sizeWarnings"`
}

// Redis is the state of the connection to Redis.
type Redis struct {
	Connected bool      `json:"connected"`
	LastSync  time.Time `json:"lastSync,omitzero"`
	Error     string    `json:"error,omitzero"`
}

// Issuer is a provider whose tokens are accepted.
type Issuer struct {
	URL         string   `json:"url"`
	ScopeClaims []string `json:"scopeClaims"`
	// Keys counts the signing keys that are held, which came from KeysURL. There are none before the first fetch.
	Keys    int    `json:"keys"`
	KeysURL string `json:"keysUrl,omitzero"`
	// Error is why the latest fetch failed.
	Error string `json:"error,omitzero"`
}

// Backend is a named service and what it contributes to the catalog.
type Backend struct {
	Name      string     `json:"name"`
	Instances []Instance `json:"instances"`
	Offers    []Offer    `json:"offers"`
	// Omitted is what the backend skipped, or the frontend refused.
	Omitted []Omission `json:"omitted"`
	Calls   Calls      `json:"calls"`
	// Tasks counts its unfinished tasks in the whole fleet. It is nil if none of its tools has tasks.
	Tasks *int `json:"tasks,omitzero"`
}

// Instance is one process of a backend.
type Instance struct {
	ID string `json:"id"`
	// Address is empty for one inside the frontend's process.
	Address string `json:"address"`
	Digest  string `json:"digest"`
	// Health is "healthy", "connecting", "unreachable" or "lapsed"; or "failing" if the
	// instance answers, but reports an outage. Cause is then what it says of that.
	Health   string `json:"health"`
	Cause    string `json:"cause,omitzero"`
	InFlight int64  `json:"inFlight"`
}

// Offer is a published entry.
type Offer struct {
	// Kind is "tool", "prompt", "resource", "template" or "prefix"; or "guard" for a tool that only policies call.
	Kind string `json:"kind"`
	// Name is the published name, URI or template.
	Name         string         `json:"name"`
	Description  string         `json:"description"`
	InputSchema  jsontext.Value `json:"inputSchema,omitzero"`
	OutputSchema jsontext.Value `json:"outputSchema,omitzero"`
	Scopes       []string       `json:"scopes"`
	// Policies names those that select a tool.
	Policies []string `json:"policies,omitempty"`
	// Task says that a tool's calls may be tasks.
	Task bool `json:"task,omitzero"`
	// Bytes is its size in a list.
	Bytes    int      `json:"bytes"`
	Warnings []string `json:"warnings"`
}

// Omission is something that is not published, and why.
type Omission struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Calls sums up this replica's calls to a backend since it started. The
// quantiles are upper bounds, taken from buckets.
type Calls struct {
	Total    uint64  `json:"total"`
	Errors   uint64  `json:"errors"`
	InFlight int64   `json:"inFlight"`
	P50Ms    float64 `json:"p50Ms"`
	P99Ms    float64 `json:"p99Ms"`
}

// View is a named subset of the catalog.
type View struct {
	Name  string   `json:"name"`
	Path  string   `json:"path"`
	Tools []string `json:"tools"`
	// Search is nil unless the view searches.
	Search *Search `json:"search,omitzero"`
}

// Search is the list of an endpoint that searches, as a caller with every scope gets it.
type Search struct {
	Listed int `json:"listed"`
	Bytes  int `json:"bytes"`
}

// Refusal is a registration that failed.
type Refusal struct {
	Backend string    `json:"backend"`
	Reason  string    `json:"reason"`
	At      time.Time `json:"at"`
}
