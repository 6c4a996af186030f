// One request to the server. Paths are relative, so the console also works under a proxy's prefix.

/** A request that failed. A status of 0 means that no answer came. */
export class Failure extends Error {
  /**
   * @param {string} message
   * @param {Response} [response]
   */
  constructor(message, response) {
    super(message);
    this.status = response?.status ?? 0;
    this.requestId = response?.headers.get("X-Request-Id");
  }
}

/**
 * Returns the JSON of the answer.
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options = {}) {
  const response = await fetch(path, { cache: "no-store", ...options }).catch(() => {
    options.signal?.throwIfAborted();
    throw new Failure("lakegate does not answer. Check that it is running, and that your network reaches it.");
  });
  const body = await response.json().catch(() => undefined);
  options.signal?.throwIfAborted();
  if (response.ok && body) return body;
  const message = body?.error?.message ?? body?.error_description;
  throw new Failure(message ?? `The answer, with status ${response.status}, is not lakegate's. Check the proxy.`, response);
}

/**
 * @param {string} path
 * @param {Record<string, string>} form
 */
export function post(path, form) {
  return request(path, { method: "POST", body: new URLSearchParams(form) });
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
