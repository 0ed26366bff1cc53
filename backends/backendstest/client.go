// Package backendstest calls a backend in a unit test, with no frontend, port or Redis.
//
// It checks scopes and arguments as a frontend does. It fails the test if the
// backend does what a frontend or a client would refuse: a result that breaks its
// output schema, or a notification for a URI that it does not own.
package backendstest

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/mcpfront/mcpfront/backends"
	"github.com/mcpfront/mcpfront/backends/internal/raw"
	"github.com/mcpfront/mcpfront/internal/contract"
	pb "github.com/mcpfront/mcpfront/proto/mcpfront/v1"
)

const (
	everyCapability = `{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}},"roots":{},` +
		`"extensions":{"io.modelcontextprotocol/ui":{},"` + tasksExtension + `":{}}}`
	tasksExtension = "io.modelcontextprotocol/tasks"
	// maxArgumentDepth is what a frontend's default max_json_depth leaves for arguments.
	maxArgumentDepth = contract.MaxJSONDepth - 2
)

// Client calls one backend. Its fields may be changed between calls, and
// a copy of it is another client. Calls may run at the same time.
type Client struct {
	// Caller is who calls. As behind a frontend without authentication, one with no Subject and no Scopes needs no scope.
	Caller backends.Caller
	// Headers are what [backends.Headers] returns.
	Headers http.Header
	// Capabilities are the client's, as JSON. Default: all. With "{}" it cannot be asked anything.
	Capabilities string
	// Context cancels the call, or its task, when it ends. Handlers see its values. Default: the test's.
	Context context.Context
	// Checkpoint, if set, makes a task's call a later run that goes on from there, as after the loss of an instance.
	Checkpoint []byte

	t        testing.TB
	instance *instance
}

// New serves a backend until the test ends, and returns a client of it. The backend logs to the test.
func New(t testing.TB, backend *backends.Backend) *Client {
	t.Helper()
	return &Client{t: t, instance: start(t, raw.Handle(*backend).Backend())}
}

// Call calls a tool, and waits for its task if it becomes one. arguments is a string
// of JSON, nil for none, or a value that encodes as an object. The answers go to the
// handler's questions in order, and the test fails if it succeeds without needing them all.
func (c *Client) Call(name string, arguments any, answers ...Answer) Reply {
	c.t.Helper()
	tool, err := find(c, c.instance.manifest().GetTools(), "tool", name)
	if err == nil && tool.GetTask() == pb.TaskSupport_TASK_SUPPORT_REQUIRED {
		err = c.require("extensions", tasksExtension)
	}
	if err != nil {
		return Reply{Err: err}
	}
	admitted, err := c.admit(tool, arguments)
	if err != nil {
		return toolError(contract.InvalidArguments + err.Error())
	}
	run := taskRun{checkpoint: c.Checkpoint, resumed: c.Checkpoint != nil}
	limit := tool.GetTimeout().AsDuration()
	if tool.GetTask() != 0 {
		limit = taskTTL // The library holds a task to its tool's own limit.
	}
	return c.converse(limit, answers, func(ctx context.Context, call *pb.Call, reply *Reply) (*pb.Event, error) {
		request := &pb.CallToolRequest{Call: call, Name: name, Arguments: admitted}
		if tool.GetTask() != 0 {
			request.Task = run.next()
		}
		response, err := c.instance.callTool(ctx, request, &run)
		reply.Task, reply.Checkpoints = run.started, run.saved
		if result := response.GetTool(); result != nil {
			reply.addToolResult(result)
			c.checkMeta(result.GetMeta())
			c.checkOutput(tool, result, reply)
		} else if refusal := response.GetEvent().GetRefusal(); refusal.GetKind() == pb.RefusalKind_REFUSAL_KIND_INVALID_PARAMS {
			reply.addToolResult(raw.ErrorResult(refusal.GetMessage()))
			return nil, nil
		}
		return response.GetEvent(), err
	})
}

// Read reads a resource, and answers its questions as [Client.Call] does.
func (c *Client) Read(uri string, answers ...Answer) Reply {
	c.t.Helper()
	if err := c.mayRead(uri); err != nil {
		return Reply{Err: err}
	}
	return c.converse(0, answers, func(ctx context.Context, call *pb.Call, reply *Reply) (*pb.Event, error) {
		request := &pb.ReadResourceRequest{Call: call, Uri: uri}
		response, err := c.instance.invoke(ctx, &pb.CallsRequest{Kind: &pb.CallsRequest_ReadResource{ReadResource: request}})
		for _, contents := range response.GetResource().GetContents() {
			reply.add(blockOfContents(contents))
		}
		return response.GetEvent(), err
	})
}

// Prompt gets a prompt, and answers its questions as [Client.Call] does.
func (c *Client) Prompt(name string, arguments map[string]string, answers ...Answer) Reply {
	c.t.Helper()
	prompt, err := find(c, c.instance.manifest().GetPrompts(), "prompt", name)
	for _, argument := range prompt.GetArguments() {
		if _, given := arguments[argument.GetName()]; !given && argument.GetRequired() {
			err = cmp.Or(err, fmt.Errorf("the prompt needs the argument %q", argument.GetName()))
		}
	}
	if err != nil {
		return Reply{Err: err}
	}
	return c.converse(0, answers, func(ctx context.Context, call *pb.Call, reply *Reply) (*pb.Event, error) {
		request := &pb.GetPromptRequest{Call: call, Name: name, Arguments: arguments}
		response, err := c.instance.invoke(ctx, &pb.CallsRequest{Kind: &pb.CallsRequest_GetPrompt{GetPrompt: request}})
		for _, message := range response.GetPrompt().GetMessages() {
			block := blockOf(message.GetContent())
			if message.GetRole() == pb.Role_ROLE_ASSISTANT {
				block.Role = backends.Assistant
			}
			reply.add(block)
		}
		return response.GetEvent(), err
	})
}

// Complete returns the suggestions for an argument of a prompt or a template, which is named as it is declared.
func (c *Client) Complete(target string, typed backends.Completion) (values []string, err error) {
	c.t.Helper()
	request := &pb.CompleteRequest{Target: &pb.CompleteRequest_Prompt{Prompt: target}, Argument: typed.Argument, Value: typed.Value, Resolved: typed.Resolved}
	templates := c.instance.manifest().GetResourceTemplates()
	if place := slices.IndexFunc(templates, func(t *pb.ResourceTemplate) bool { return t.GetUriTemplate() == target }); place >= 0 {
		request.Target, err = &pb.CompleteRequest_UriTemplate{UriTemplate: target}, c.checkScopes(templates[place].GetScopes())
	} else {
		_, err = find(c, c.instance.manifest().GetPrompts(), "template or prompt", target)
	}
	if err != nil {
		return nil, err
	}
	err = c.converse(0, nil, func(ctx context.Context, call *pb.Call, _ *Reply) (*pb.Event, error) {
		request.Call = call
		response, err := c.instance.invoke(ctx, &pb.CallsRequest{Kind: &pb.CallsRequest_Complete{Complete: request}})
		values = response.GetCompletion().GetValues()
		return response.GetEvent(), err
	}).Err
	return values, err
}

// List returns what a prefix adds to the caller's list, which it asks for in pages of pageSize. Each
// resource has its URI, names, description, MIME type, size and Meta. The test fails if a URI comes twice.
func (c *Client) List(prefix string, pageSize int) (resources []backends.Resource, err error) {
	c.t.Helper()
	prefixes := c.instance.manifest().GetUriPrefixes()
	place := slices.IndexFunc(prefixes, func(p *pb.UriPrefix) bool { return p.GetPrefix() == prefix && p.GetListed() })
	if place < 0 || pageSize < 1 {
		c.t.Fatalf("backendstest: List needs a prefix that has a List, and a page size of at least 1, not %q and %d", prefix, pageSize)
	}
	err, seen := c.checkScopes(prefixes[place].GetScopes()), map[string]bool{}
	declared := map[string]bool{}
	for _, resource := range c.instance.manifest().GetResources() {
		declared[resource.GetUri()] = true
	}
	for cursor, more := []byte(nil), true; more && err == nil; more = len(cursor) > 0 {
		var page *pb.ResourcePage
		err = c.converse(contract.ListPatience, nil, func(ctx context.Context, call *pb.Call, _ *Reply) (*pb.Event, error) {
			request := &pb.ListResourcesRequest{Call: call, Prefix: prefix, Cursor: cursor, Limit: uint32(min(pageSize, 1<<30))}
			response, err := c.instance.invoke(ctx, &pb.CallsRequest{Kind: &pb.CallsRequest_ListResources{ListResources: request}})
			page = response.GetPage()
			return response.GetEvent(), err
		}).Err
		for _, resource := range page.GetResources() {
			if seen[resource.GetUri()] {
				c.t.Fatalf("backendstest: the list of %s has %s twice", prefix, resource.GetUri())
			}
			seen[resource.GetUri()] = true
			if !declared[resource.GetUri()] && cmp.Or(c.checkScopes(resource.GetScopes()), c.mayRead(resource.GetUri())) == nil {
				resources = append(resources, resourceOf(resource))
			}
		}
		cursor = page.GetNextCursor()
	}
	return resources, err
}

// Changes returns the URIs that the backend has notified for since the last
// call of Changes, each once, and whether it has called NotifyResourceList.
func (c *Client) Changes() (uris []string, list bool) {
	c.t.Helper()
	return c.instance.changes()
}

// context returns the context of one round of a call, which ends after limit. A limit of zero is none.
func (c *Client) context(limit time.Duration) (context.Context, context.CancelFunc) {
	ctx := c.Context
	if ctx == nil {
		ctx = c.t.Context()
	}
	if limit > 0 {
		return context.WithTimeout(ctx, limit)
	}
	return context.WithCancel(ctx)
}
