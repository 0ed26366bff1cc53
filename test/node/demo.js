// What each TypeScript client does with the demo.
import assert from "node:assert/strict";

export const info = { name: "test", version: "1" };
export const capabilities = { elicitation: { form: {} } };
export const yes = async () => ({ action: "accept", content: { confirm: true } });
export const uri = "stock://COMIC_BOOKS";

// The client must already listen to uri. heard resolves with the first change.
export async function driveDemo(client, callWithOptions, heard) {
  const { tools } = await client.listTools();
  assert.ok(tools.some((tool) => tool.name === "getStockByProduct"));

  const stock = await client.callTool({ name: "getStockByProduct", arguments: { productCode: "COMIC_BOOKS" } });
  assert.deepEqual(stock.structuredContent, { available: 600 });
  assert.equal((await client.callTool({ name: "getStockByProduct", arguments: { productCode: "NONE" } })).isError, true);

  const steps = [];
  await callWithOptions({ name: "recountStock", arguments: { seconds: 0.4 } }, { onprogress: (step) => steps.push(step.progress) });
  assert.equal(steps[0], 1);

  const order = await client.callTool({ name: "cancelOrder", arguments: { orderId: "ORD-1002" } });
  assert.equal(order.structuredContent.status, "cancelled");

  await client.callTool({ name: "reserveStock", arguments: { productCode: "COMIC_BOOKS", quantity: 2 } });
  console.log("heard", (await heard).params.uri);
  assert.equal((await client.readResource({ uri })).contents[0].text, '{"available":598}');
  await client.close();
}
