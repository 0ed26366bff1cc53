/**
 * An error whose message the model reads, and may act on. From a resource or a prompt it refuses the
 * request as invalid. Of any other error the client gets only a reference to a line of the log.
 */
export class ToolError extends Error {
  override name = "ToolError";
}

/** Says that the user refused or dismissed a question. A handler that does not catch it tells the model so. */
export class DeclinedError extends ToolError {
  override name = "DeclinedError";

  constructor() {
    super("the user declined");
  }
}
