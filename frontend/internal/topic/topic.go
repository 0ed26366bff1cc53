// Package topic names what frontends say to each other on the bus.
package topic

import "strings"

const (
	// Registry says that an instance came, went or changed. It has no data.
	Registry = "registry"
	// Cancel carries the sender's id, then digests that stand for a request and its owner.
	Cancel = "cancel"
	// Claims tells, after a cancellation, which replicas have a listener that it may mean. Package cancels has the format.
	Claims = "claims"
	// Handoff carries the sealed offer of a call's next round to the replica that holds the call.
	Handoff = "handoff"
	// Catalog says that this replica's catalog changed. It is delivered, never published.
	Catalog = "catalog"

	// MaxURI is the longest URI that can be listened to.
	MaxURI = 2048

	resource = "resource:"
)

// Resource says that a resource changed. Its data is a traceparent, or empty.
func Resource(uri string) string { return resource + uri }

// URI is the inverse of [Resource].
func URI(name string) (uri string, ok bool) { return strings.CutPrefix(name, resource) }

// Relist tells listeners to fetch a list again. It has no data.
func Relist(list string) string { return "relist:" + list }

// Session carries sealed messages to the stream of a legacy session.
func Session(id string) string { return "session:" + id }

// Answer carries the sealed answer to one question.
func Answer(id string) string { return "answer:" + id }

// Parcel carries the sealed signals with which two replicas hand one large message over.
func Parcel(id string) string { return "parcel:" + id }

// Task says that the record of a task has changed. It has no data.
func Task(key string) string { return "task:" + key }
