import { Backend } from "@mcpfront/backend";
import { z } from "zod";

const counter = new Backend("counter");
let count = 0;

counter.tool("increment", {
  description: "Adds to the counter, and returns its new value.",
  input: z.strictObject({ by: z.int().min(1).max(1000).default(1) }),
  output: z.object({ count: z.int() }),
}, ({ by }) => {
  count += by;
  counter.notify("counter://value");
  return { count };
});

counter.resource("counter://value", { name: "counter", mimeType: "text/plain" }, () => String(count));

const { MCPFRONT_REGISTER = "127.0.0.1:9001", MCPFRONT_REGISTER_TOKEN } = process.env;
await counter.serve({ register: MCPFRONT_REGISTER.split(","), token: MCPFRONT_REGISTER_TOKEN });
