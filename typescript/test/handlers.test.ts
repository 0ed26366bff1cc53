import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { Backend, DeclinedError, ToolError } from "@mcpfront/backend";
import type { Call } from "@mcpfront/backend";
import { TestClient } from "@mcpfront/backend/testing";
import { z } from "zod";

function withTool(handler: (call: Call) => unknown): Backend {
  const backend = new Backend("test");
  backend.tool("work", { task: "optional" }, (_, call) => handler(call));
  return backend;
}

test("a bad declaration throws at once, and names itself", () => {
  const backend = withTool(() => "");
  const handler = () => "";
  const cases: [() => unknown, RegExp][] = [
    [() => new Backend("a b"), /backend "a b": a name has/],
    [() => backend.tool("a b", {}, handler), /tool "a b": a name has/],
    [() => backend.tool("work", {}, handler), /tool "work": it is declared twice/],
    [() => backend.tool("t", { scope: ["admin"] } as object, handler), /tool "t": there is no option "scope"/],
    [() => backend.tool("t", { scopes: ["a b"] }, handler), /tool "t": its scopes/],
    [() => backend.tool("t", { readOnly: "false" as never }, handler), /tool "t": its hints/],
    [() => backend.tool("t", { task: true as never }, handler), /tool "t": its task/],
    [() => backend.tool("t", { timeoutMs: -1 }, handler), /tool "t": its timeoutMs/],
    [() => backend.tool("t", {}, undefined as never), /tool "t": its handler/],
    [
      () => backend.tool("t", { input: { a: z.string() } as never }, handler),
      /tool "t": input: it must be a schema of zod 4/,
    ],
    [() => backend.tool("t", { input: z.string() }, handler), /tool "t": input: arguments are an object/],
    [() => backend.tool("t", { input: z.object({ n: z.bigint() }) }, handler), /tool "t": input: BigInt/],
    [
      () => backend.tool("t", { input: z.object({ "a b": z.string() }) }, handler),
      /tool "t": input: model providers refuse the name "a b"/,
    ],
    [() => backend.tool("t", { output: z.string().transform(Number) }, handler), /tool "t": output: Transforms/],
    [() => backend.resource("value", {}, handler), /resource "value": it must start with a scheme/],
    [() => backend.template("u://{a", {}, handler), /template "u:\/\/{a": .* stray brace/],
    [() => backend.template("u://{user-id}", {}, handler), /"user-id" is not a variable/],
    [() => backend.prompt("p", { input: z.object({ n: z.int() }) }, handler), /prompt "p": input: .* only strings/],
  ];
  for (const [declare, message] of cases) assert.throws(declare, message);
});

test("bad options of serve are refused before anything listens", async () => {
  const register = ["127.0.0.1:1"];
  const cases: [object, RegExp][] = [
    [{ register: [] }, /register must list/],
    [{ register: ["http://127.0.0.1:1"] }, /not a host and port/],
    [{ register, TLS: {} }, /there is no option "TLS"/],
    [{ register, token: "sec\nret" }, /^Error: the registry token must be printable ASCII$/],
    [{ register, registryTls: { ca: "ca.pem" } }, /registryTls: ca must be the contents of a PEM file/],
    [{ register, tls: { cert: "", key: "" } }, /tls: cert must be the contents/],
    [{ register, drainMs: 0 }, /drainMs/],
  ];
  for (const [options, message] of cases) await assert.rejects(new Backend("test").serve(options as never), message);
});

test("defaults, refinements and transforms apply", async () => {
  const backend = new Backend("test");
  const input = z.strictObject({
    id: z.string().regex(/^\d+$/).transform(BigInt),
    by: z
      .int()
      .refine(async (by) => by !== 13, "unlucky")
      .default(1),
  });
  backend.tool("add", { input }, ({ id, by }) => String(id + BigInt(by)));
  const client = new TestClient(backend);
  assert.equal(await client.callTool("add", { id: "9007199254740993" }), "9007199254740994");
  await assert.rejects(client.callTool("add", { id: "1", by: 13 }), new ToolError("invalid arguments: by: unlucky"));
  await assert.rejects(client.callTool("add", { id: "1", by: 2 ** 53 }), /invalid arguments: by: Too big/);
});

test("a result is what its output schema makes of it", async () => {
  const backend = new Backend("test");
  backend.tool("get", { input: z.object({ n: z.number() }), output: z.object({ n: z.int() }) }, ({ n }) => ({
    n,
    password: "secret",
  }));
  assert.deepEqual(await new TestClient(backend).callTool("get", { n: 1 }), { n: 1 });
  await assert.rejects(
    new TestClient(backend).callTool("get", { n: 0.5 }),
    /^Error: the result does not fit the output schema: n: invalid_type$/,
  );
});

test("a result without a schema is text, media, JSON or nothing", async () => {
  const returning = (result: unknown) => new TestClient(withTool(() => result)).callTool("work");
  for (const result of ["text", { a: [1] }, null, undefined]) assert.deepEqual(await returning(result), result);
  const image = (await returning(new Blob(["pixels"], { type: "image/png" }))) as Blob;
  assert.deepEqual([image.type, await image.text()], ["image/png", "pixels"]);
  await assert.rejects(returning({ n: 1n }), /BigInt/);
});

test("scopes are needed, and the handler gets the caller and the headers", async () => {
  const backend = new Backend("test");
  backend.tool("who", { scopes: ["read"] }, (_, { caller, headers }) => [
    caller.subject,
    caller.claims.team,
    headers["x-tenant"],
  ]);
  await assert.rejects(new TestClient(backend).callTool("who"), /lacks the scope "read"/);
  const client = new TestClient(backend, {
    caller: { subject: "ann", scopes: ["read"], claims: { team: "red" } },
    headers: { "X-Tenant": "acme" },
  });
  assert.deepEqual(await client.callTool("who"), ["ann", "red", "acme"]);
});

test("the work is done only after a yes, and every round releases its lock before the next begins", async () => {
  let [done, locked] = [0, false];
  const backend = withTool(async (call) => {
    assert.equal(locked, false);
    locked = true;
    try {
      await call.confirm("Sure?");
      return ++done;
    } finally {
      await nextTurn();
      locked = false;
    }
  });
  await assert.rejects(new TestClient(backend).callTool("work"), /asks "Sure\?"/);
  await assert.rejects(
    new TestClient(backend, { confirm: false }).callTool("work"),
    new ToolError("the user declined"),
  );
  assert.equal(await new TestClient(backend, { confirm: true }).callTool("work"), 1);
  assert.equal(locked, false);
});

test("a handler can take a no, and ask something else", async () => {
  const backend = withTool(async (call) => {
    for (const way of ["air", "rail", "sea"]) {
      try {
        await call.confirm(`By ${way}?`);
        return way;
      } catch (error) {
        if (!(error instanceof DeclinedError)) throw error;
      }
    }
    return "not sent";
  });
  const client = new TestClient(backend, { confirm: (question) => question === "By sea?" });
  assert.equal(await client.callTool("work"), "sea");
  assert.deepEqual(client.questions, ["By air?", "By rail?", "By sea?"]);
  assert.equal(await new TestClient(backend, { confirm: false }).callTool("work"), "not sent");
});

test("a question that is swallowed or not awaited is still put, and nothing after it counts", async () => {
  const endings: ((call: Call) => unknown)[] = [
    () => "done",
    () => Promise.reject(new ToolError("it failed")),
    () => Promise.reject(new Error("it failed")),
    (call) => call.confirm("Another?"),
    (call) => call.saveCheckpoint("past the question"),
  ];
  for (const ending of endings) {
    for (const awaited of [true, false]) {
      let signal: [boolean, boolean] | undefined;
      const backend = withTool(async (call) => {
        const answer = call.confirm("Sure?");
        if (awaited) await answer.catch(() => {});
        signal = [call.signal.aborted, call.cancelled];
        return ending(call);
      });
      const client = new TestClient(backend);
      await assert.rejects(client.callTool("work"), /asks "Sure\?"/);
      assert.deepEqual([signal, client.checkpoints], [[true, false], []]);
    }
  }
});

test("a changed question is asked anew, and so are those after it", async () => {
  let price = 10;
  const backend = withTool(async (call) => {
    for (const question of [`Pay ${price}?`, "Sure?", "Sure?"]) await call.confirm(question);
    return price;
  });
  const client: TestClient = new TestClient(backend, {
    confirm: () => Boolean((price = client.questions.length < 2 ? 10 : 20)),
  });
  assert.equal(await client.callTool("work"), 20);
  assert.deepEqual(client.questions, ["Pay 10?", "Sure?", "Pay 20?", "Sure?", "Sure?"]);
});

test("a yes before the checkpoint is read counts for the whole task, and a later one for that checkpoint", async () => {
  const backend = withTool(async (call) => {
    await call.confirm("Start?");
    for (let page = Number(call.checkpoint()); page < 3; page++) {
      await call.confirm("Next page?");
      call.progress(page + 1, 3);
      await call.saveCheckpoint(String(page + 1));
    }
  });
  const client = new TestClient(backend, { confirm: true, checkpoint: "1" });
  await client.callTool("work");
  assert.deepEqual(client.questions, ["Start?", "Next page?", "Next page?"]);
  assert.deepEqual(client.checkpoints, ["2", "3"]);
  assert.deepEqual(
    client.progress.map(({ done }) => done),
    [2, 3],
  );
});

test("a checkpoint has a limit, and one that is not awaited is no unhandled rejection", async () => {
  await assert.rejects(
    new TestClient(withTool((call) => call.saveCheckpoint("é".repeat((128 << 10) + 1)))).callTool("work"),
    /a checkpoint has 1 to/,
  );
  assert.equal(
    await new TestClient(withTool((call) => (void call.saveCheckpoint(""), "done"))).callTool("work"),
    "done",
  );
});

test("an error that cannot even be read fails only its call", async () => {
  const { proxy, revoke } = Proxy.revocable({}, {});
  revoke();
  await assert.rejects(new TestClient(withTool(() => Promise.reject(proxy))).callTool("work"), /cannot be read/);
});

test("notifications merge, and are bounded", () => {
  const backend = new Backend("test");
  const client = new TestClient(backend);
  for (const uri of ["u://a", "u://b", "u://a", `u://${"long".repeat(5000)}`]) backend.notify(uri);
  assert.deepEqual(client.takeNotifications(), ["u://a", "u://b"]);
  for (let index = 0; index < 100_010; index++) backend.notify(`u://${index}`);
  assert.equal(client.takeNotifications().length, 100_000);
});

test("a URI over which JavaScript's own patterns would backtrack for ever is not found", async () => {
  const backend = new Backend("test");
  backend.template("u://{+path}/x", {}, ({ path }) => path);
  const client = new TestClient(backend);
  await assert.rejects(client.readResource(`u://${"a,".repeat(8000)}`), /there is no resource/);
  assert.equal(await client.readResource("u://a,b/c/x"), "a,b/c");
  await assert.rejects(client.readResource(`u://${"a".repeat(16 << 10)}/x`), /there is no resource/);
});
