// Decides what the tab shows: the way to sign in, or the console.

import { events, get } from "./api.js";
import { fill, h } from "./dom.js";
import { Failure, messageOf } from "./http.js";
import { forgetToken, returnFromProvider, token, waysToSignIn } from "./session.js";
import { openShell } from "./shell.js";
import { signInScreen } from "./signin.js";
import { failed } from "./states.js";
import { applyTheme } from "./theme.js";

/** Ends the listeners and requests of what is on show. */
let showing = new AbortController();

/** @param {string} [notice] Why the user must sign in, if they must. */
async function start(notice) {
  showing.abort();
  showing = new AbortController();
  const { signal } = showing;
  try {
    const ways = await waysToSignIn();
    if (!ways.required) forgetToken();
    if (ways.required && !token()) return signInScreen(ways, notice, start);
    const caller = await get("whoami", {}, signal).catch(withoutGrants);
    openShell(caller, ways.required ? signOut : undefined, signal);
  } catch (error) {
    if (!signal.aborted) fill(document.body, h("main", { class: "lobby" }, failed(error, start)));
  }
}

/**
 * One who has no grant is not even told their name. They still get the console, which says so and lets them leave.
 * @param {unknown} error
 * @returns {Api.Caller}
 */
function withoutGrants(error) {
  if (error instanceof Failure && error.status === 403) return { name: "", groups: [], administers: [] };
  throw error;
}

function signOut() {
  forgetToken();
  history.pushState(null, "", location.pathname);
  start();
}

events.addEventListener("expired", () => {
  forgetToken();
  start("Your session has ended. Sign in to go on where you were.");
});

applyTheme();
returnFromProvider().then(
  () => start(),
  (error) => start(messageOf(error)),
);
