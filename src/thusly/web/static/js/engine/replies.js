// The replies that the page makes itself, where the engine gives none.

export const failure = (message, hint) => ({
  status: "error",
  problems: [{ severity: "error", message, hint }],
});

/** A failure that is no fault of the request, which may be tried again. */
export const interruption = (status, message, hint) => ({
  status,
  problems: [
    { severity: status === "stopped" ? "warning" : "error", message, hint, canRetry: true },
  ],
});

export const stopped = () => interruption("stopped", "the work was stopped");

/** The reason for aborting a request that nobody waits for, as against the user's Stop. */
export const SUPERSEDED = "superseded";
