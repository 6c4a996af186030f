// The screen for those who have no token. The address stays as it is, so they go on to the page that they asked for.

import { fill, h } from "./dom.js";
import { messageOf } from "./http.js";
import { brand } from "./parts.js";
import { leaveForProvider, signInWithSecret } from "./session.js";
import { note } from "./states.js";
import { themeSwitch } from "./theme.js";

/**
 * @param {import("./session.js").Ways} ways
 * @param {string | undefined} notice
 * @param {() => unknown} signedIn
 */
export function signInScreen(ways, notice, signedIn) {
  const message = h("div", { role: "alert" }, notice && note("warn", notice));
  /** @param {unknown} error */
  const refused = (error) => fill(message, note("bad", messageOf(error)));

  const toProvider = () => leaveForProvider().catch(refused);
  const card = h(
    "div",
    { class: "card sign-in" },
    h("h1", {}, "Sign in"),
    message,
    ways.provider && h("button", { type: "button", class: "primary", click: toProvider }, "Continue with single sign-on"),
    ways.provider && ways.secret && h("p", { class: "or" }, "or as a client"),
    ways.secret && secretForm(!ways.provider, (id, secret) => signInWithSecret(id, secret).then(() => signedIn(), refused)),
    !ways.provider &&
      !ways.secret &&
      note("info", "Nobody can sign in yet. Set auth.oidc.console or auth.clients in the configuration."),
  );
  document.title = "Sign in · lakegate";
  fill(document.body, h("main", { class: "lobby" }, brand(), card, themeSwitch()));
  /** @type {HTMLElement | null} */ (card.querySelector("button, input"))?.focus();
}

/**
 * @param {boolean} primary
 * @param {(id: string, secret: string) => unknown} send
 */
function secretForm(primary, send) {
  const id = h("input", {
    name: "client_id",
    required: true,
    autocomplete: "username",
    autocapitalize: "none",
    spellcheck: "false",
  });
  const secret = h("input", { name: "client_secret", type: "password", required: true, autocomplete: "current-password" });
  /** @param {SubmitEvent} event */
  const submit = (event) => {
    event.preventDefault();
    send(id.value.trim(), secret.value);
  };
  return h(
    "form",
    { submit },
    h("label", {}, "Client ID", id),
    h("label", {}, "Secret", secret),
    h("button", { type: "submit", class: primary && "primary" }, "Sign in"),
  );
}
