package backends

import (
	"context"

	"github.com/mcpfront/mcpfront/backends/internal/raw"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// TaskSupport says whether a tool's calls are tasks. A task outlives its call and any
// frontend: the client gets an id at once, and asks for the result later.
//
// The handler is an ordinary one. Its [Progress] becomes the task's status, and
// its questions reach the client, but its [Log] does not. If its instance stops, another
// runs it again only if the tool is ReadOnly or Idempotent, or has saved a checkpoint.
type TaskSupport int

const (
	// MayBeTask serves every client. One that lacks MCP's tasks extension waits
	// for the result, and is told how to get it later if that takes too long.
	MayBeTask = TaskSupport(pb.TaskSupport_TASK_SUPPORT_OPTIONAL)
	// MustBeTask refuses a client of 2026-07-28 that lacks the extension.
	// Older clients cannot declare it, and are served as with MayBeTask.
	MustBeTask = TaskSupport(pb.TaskSupport_TASK_SUPPORT_REQUIRED)
)

// ErrTaskCancelled is the [context.Cause] of a task whose client has cancelled it. A task's
// context also ends when the task moves to another instance, which must not cancel a job that it has started elsewhere.
var ErrTaskCancelled = raw.ErrTaskCancelled

// StartTask makes a call of a tool with DeferTask a task. It does nothing in
// any other call, or a second time. The handler must return its error.
func StartTask(ctx context.Context) error { return raw.StartTask(ctx) }

// SaveCheckpoint replaces the task's checkpoint, of 1 byte to 256 KiB, and so says that
// another instance may go on from there. It calls [StartTask] first, and does nothing in a call that cannot be a task.
//
// It waits for one attempt to record the checkpoint. If that fails, the task goes on, and the
// checkpoint is recorded later. So a step can be repeated. The handler must return its error.
func SaveCheckpoint(ctx context.Context, checkpoint []byte) error {
	return raw.SaveCheckpoint(ctx, checkpoint)
}

// Checkpoint returns the task's latest checkpoint, or nil. A handler needs it because it
// runs from its start on another instance, and after each question.
//
// The answer to a question that is put before this call counts for the whole task.
// One that is put after it counts only until the checkpoint changes.
func Checkpoint(ctx context.Context) []byte { return raw.Checkpoint(ctx) }
