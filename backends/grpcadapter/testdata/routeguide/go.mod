// The route guide server of grpc-go, which the adapter is tested against.
module routeguide

go 1.26.0

tool google.golang.org/grpc/examples/route_guide/server

require (
	golang.org/x/net v0.64.0
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.44.0
	google.golang.org/genproto/googleapis/rpc v0.0.0-20261208174415-ec42e8b014cb
	google.golang.org/grpc v1.86.0
	google.golang.org/grpc/examples v0.0.0-20260825154716-030ee8becb20
	google.golang.org/protobuf v1.36.12
)
