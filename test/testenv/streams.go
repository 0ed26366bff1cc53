package testenv

import "os"

// PerCall is the kind of stream that carries one call. The other is "reused".
const PerCall = "per_call"

// Streams returns the kind of gRPC stream over which "make streams" has the tests call every backend. It is usually empty.
func Streams() string { return os.Getenv("TESTENV_STREAMS") }
