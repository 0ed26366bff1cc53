package contract

import pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"

// Repeatable reports whether a tool's call may be made again when its outcome is unknown.
func Repeatable(tool *pb.Tool) bool {
	return tool.GetAnnotations().GetReadOnly() || tool.GetAnnotations().GetIdempotent()
}

// ForLaterRun returns what a task's later run needs of a request. It leaves out the headers, which may hold the caller's token.
func ForLaterRun(request *pb.CallToolRequest) *pb.CallToolRequest {
	about := request.GetCall()
	return &pb.CallToolRequest{
		Name: request.GetName(), Arguments: request.GetArguments(), Judged: request.GetJudged(),
		Call: &pb.Call{ClientCapabilities: about.GetClientCapabilities(), Meta: about.GetMeta(), InputResponses: about.GetInputResponses(), State: about.GetState()},
	}
}

// InvalidArguments starts the tool error for arguments that do not fit their tool. A frontend may add the input schema to such an error.
const InvalidArguments = "invalid arguments: "
