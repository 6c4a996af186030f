// Gets and keeps the user's token. It lives in this tab's storage and in no cookie, so no other site can send it.

import { post, request } from "./http.js";

const tokenKey = "lakegate.token";
const flowKey = "lakegate.sign-in";

/** @typedef {{required: boolean, secret: boolean, provider: boolean}} Ways */

/** @returns {Promise<Ways>} */
export function waysToSignIn() {
  return request("console/sign-in");
}

export function token() {
  return sessionStorage.getItem(tokenKey);
}

export function forgetToken() {
  sessionStorage.removeItem(tokenKey);
}

/**
 * @param {string} id
 * @param {string} secret
 */
export async function signInWithSecret(id, secret) {
  const granted = await post("v1/oauth/tokens", { grant_type: "client_credentials", client_id: id, client_secret: secret });
  sessionStorage.setItem(tokenKey, granted.access_token);
}

const home = location.origin + location.pathname;

export async function leaveForProvider() {
  const { url, state, verifier } = await post("console/sign-in/begin", { redirect_uri: home });
  sessionStorage.setItem(flowKey, JSON.stringify({ state, verifier, place: location.hash }));
  location.assign(url);
}

/** Finishes a sign-in, if the provider has just sent the browser back, and returns to the page where it began. */
export async function returnFromProvider() {
  const answer = new URLSearchParams(location.search);
  if (!answer.has("code") && !answer.has("error")) return;
  const flow = JSON.parse(sessionStorage.getItem(flowKey) ?? "null");
  sessionStorage.removeItem(flowKey);
  history.replaceState(null, "", home + (flow?.place ?? ""));

  if (!flow || flow.state !== answer.get("state")) throw new Error("That sign-in did not begin in this tab. Try again.");
  const code = answer.get("code");
  if (!code) throw new Error(`The identity provider refused: ${answer.get("error_description") ?? answer.get("error")}`);
  const granted = await post("console/sign-in/finish", { redirect_uri: home, code, code_verifier: flow.verifier });
  sessionStorage.setItem(tokenKey, granted.access_token);
}
