/**
 * An error whose message the model reads, and may act on. From a resource or a prompt it refuses the
 * request as invalid. Of any other error the client gets only a reference to a line of the log.
 */
export class ToolError extends Error {
  override name = "ToolError";
}
