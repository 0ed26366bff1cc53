package catalog

import (
	"slices"
	"strings"

	"github.com/mcpfront/mcpfront/frontend/internal/wire"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

// The frontend adds these tools for a client without the tasks extension. No backend can have their names.
const (
	GetTask    = "mcpfront_get_task"
	CancelTask = "mcpfront_cancel_task"
)

const taskToolInput = `{"type":"object","properties":{"taskId":{"type":"string","description":"The id that the tool's call has answered with."}},` +
	`"required":["taskId"],"additionalProperties":false}`

var taskTools = map[string]*Entry{
	GetTask: newTaskTool(GetTask, &pb.ToolAnnotations{ReadOnly: new(true), OpenWorld: new(false)},
		"Gets the result of a long job, when a tool has answered that it goes on as a task. It waits for a while. If the job still goes on after that, call this again."),
	CancelTask: newTaskTool(CancelTask, &pb.ToolAnnotations{Destructive: new(false), Idempotent: new(true), OpenWorld: new(false)},
		"Stops a long job, when a tool has answered that it goes on as a task. What the job has done so far is not undone."),
}

func newTaskTool(name string, hints *pb.ToolAnnotations, description string) *Entry {
	return ownTool(&pb.Tool{Name: name, Description: description, InputSchema: []byte(taskToolInput), Annotations: hints})
}

// ownTool returns the entry of a tool that the frontend adds.
func ownTool(tool *pb.Tool) *Entry {
	name, item := tool.GetName(), wire.Item{JSON: wire.ToolEntry(tool)}
	return &Entry{Offer: &Offer{Kind: Tool, Declared: name, Key: name, Item: item, hints: hintsOf(tool.GetAnnotations()), edited: checksum(item.JSON)}}
}

// TaskTool returns the entry of [GetTask] or [CancelTask], or nil for another name.
func TaskTool(name string) *Entry {
	if name != GetTask && name != CancelTask {
		return nil
	}
	return taskTools[name]
}

// addTaskTools lists the task tools for whoever can see a tool whose calls may be tasks.
func (v *View) addTaskTools() {
	var scopes [][]string
	seen := map[string]bool{}
	for _, entry := range v.entries[Tool] {
		if entry.Task == 0 {
			continue
		}
		if !slices.Contains(v.taskBackends, entry.Backend) {
			v.taskBackends = append(v.taskBackends, entry.Backend)
		}
		if key := strings.Join(entry.Scopes, " "); !seen[key] {
			seen[key], scopes = true, append(scopes, entry.Scopes)
		}
	}
	if scopes == nil {
		return
	}
	v.withTaskTools = slices.Clone(v.listed)
	for _, tool := range taskTools {
		v.withTaskTools = append(v.withTaskTools, &Entry{Offer: tool.Offer, Scopes: scopes[0], anyScopes: scopes})
	}
	slices.SortFunc(v.withTaskTools, byKey)
}

// TaskBackends names the backends that have a tool whose calls may be tasks.
func (s *Snapshot) TaskBackends() []string { return s.View("").taskBackends }

// Declared returns a backend's tool by the name that the backend knows, or nil. key is where it is likely to be.
func (s *Snapshot) Declared(backend, tool, key string) *Entry {
	is := func(entry *Entry) bool { return entry != nil && entry.Backend == backend && entry.Declared == tool }
	if entry := s.byKey[Tool][key]; is(entry) {
		return entry
	}
	tools := s.View("").Entries(Tool)
	if i := slices.IndexFunc(tools, is); i >= 0 {
		return tools[i]
	}
	return nil
}
