// This file has a scripted model for each agent framework. None of them talks to a provider.
//
// A script is a list of turns, and a turn maps a label to a tool's name and its arguments as JSON text. The model
// makes one turn's calls each time that it is asked. After the last turn it answers with a JSON report of what it was
// given: the tools, and each call's result under its label.

// play returns the function that decides a model's next step. "TASK" in arguments stands for the id of the task
// that an earlier result has named.
function play(script) {
  const turns = [...script];
  return (tools, results) => {
    const turn = turns.shift();
    if (!turn) return { calls: [], text: JSON.stringify({ tools, results }) };
    const task = Object.values(results).join().match(/"taskId":"(.+?)"/)?.[1];
    const calls = Object.entries(turn).map(([id, [name, input]]) => ({ id, name, input: input.replace("TASK", task) }));
    return { calls, text: "" };
  };
}

// textOf joins the texts in a result, which may be a string, a part or a list of parts.
const textOf = (value) => [value].flat().map((part) => part.text ?? part).join("\n");

export function vercel(script) {
  const next = play(script);
  return {
    specificationVersion: "v4",
    provider: "script",
    modelId: "script",
    supportedUrls: {},
    async doGenerate({ tools, prompt }) {
      const results = prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content);
      const { calls, text } = next(
        Object.fromEntries(tools.map(({ name, inputSchema, strict }) => [name, { schema: inputSchema, strict }])),
        Object.fromEntries(results.map(({ toolCallId, output }) => [toolCallId, textOf(output.value)])),
      );
      return {
        content: text
          ? [{ type: "text", text }]
          : calls.map(({ id, name, input }) => ({ type: "tool-call", toolCallId: id, toolName: name, input })),
        finishReason: { unified: text ? "stop" : "tool-calls" },
        usage: { inputTokens: {}, outputTokens: {} },
        warnings: [],
      };
    },
  };
}

export async function langchain(script) {
  const { BaseChatModel } = await import("@langchain/core/language_models/chat_models");
  const { AIMessage } = await import("@langchain/core/messages");
  const next = play(script);
  return new (class extends BaseChatModel {
    _llmType() {
      return "script";
    }
    bindTools(tools) {
      this.tools = Object.fromEntries(tools.map(({ name, schema }) => [name, { schema }]));
      return this;
    }
    async _generate(messages) {
      const results = messages.filter(({ type }) => type === "tool");
      const { calls, text } = next(this.tools, Object.fromEntries(results.map((result) => [result.tool_call_id, result.text])));
      const toolCalls = calls.map(({ id, name, input }) => ({ id, name, args: JSON.parse(input) }));
      return { generations: [{ text, message: new AIMessage({ content: text, tool_calls: toolCalls }) }] };
    }
  })({});
}

export async function openai(script) {
  const { Usage } = await import("@openai/agents");
  const next = play(script);
  return {
    async getResponse({ tools, input }) {
      const results = input.filter(({ type }) => type === "function_call_result");
      const { calls, text } = next(
        Object.fromEntries(tools.map(({ name, parameters, strict }) => [name, { schema: parameters, strict }])),
        Object.fromEntries(results.map(({ callId, output }) => [callId, textOf(output)])),
      );
      const output = text
        ? [{ type: "message", role: "assistant", status: "completed", content: [{ type: "output_text", text }] }]
        : calls.map(({ id, name, input }) => ({ type: "function_call", callId: id, name, arguments: input }));
      return { output, usage: new Usage() };
    },
  };
}
