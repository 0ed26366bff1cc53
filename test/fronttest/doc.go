// Package fronttest runs a frontend inside a test's process, on real loopback
// ports, and speaks to any frontend through the wire.
//
// [Start] is the way to a frontend in process, and [testenv.Frontend] the way to
// one as a real process. Both are called with a [Client], which writes requests
// by hand: a [Replica] has one, and [NewClient] makes one for any URL.
// [Client.Connect] turns it into a [Session] of the official SDK.
//
// The package is for this project's own tests, and carries no promise of compatibility.
package fronttest
