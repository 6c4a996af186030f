// Reads the admin API as the user.

import { queryOf } from "./address.js";
import { Failure, request } from "./http.js";
import { token } from "./session.js";

/** Gets an "expired" event when the server no longer takes the user's token. */
export const events = new EventTarget();

/**
 * @template {keyof Api.Replies} Route
 * @param {Route} route
 * @param {Record<string, string | undefined>} [parameters] id goes into the route, and the others into the query.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Api.Replies[Route]>}
 */
export async function get(route, { id = "", ...query } = {}, signal = undefined) {
  const bearer = token();
  const path = `admin/v1/${route.replace("{id}", encodeURIComponent(id))}${queryOf(query)}`;
  try {
    return await request(path, { signal, headers: bearer ? { Authorization: `Bearer ${bearer}` } : {} });
  } catch (error) {
    if (bearer && error instanceof Failure && error.status === 401) {
      // A source that judges the token itself may refuse one that lakegate still takes. Signing in again would not help.
      if (route === "whoami") events.dispatchEvent(new Event("expired"));
      else await get("whoami", {}, signal);
    }
    throw error;
  }
}
