/** Calls to the server. */

import { me } from "./account.js";

/** @typedef {Record<string, string | number | boolean>} Query */

export class ApiError extends Error {
  /** @param {string} message @param {number} status 0 if the server did not answer */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export const NO_ANSWER = "The server does not answer";
export const LOGGED_OUT = "You are logged out";

/** Also for an answer that breaks off. */
const noAnswer = () => Promise.reject(new ApiError(NO_ANSWER, 0));

/** @param {string} method @param {string} path @param {RequestInit} [options] */
function attempt(method, path, options) {
  const headers = { "X-CSRF-Token": me.csrf, ...options?.headers };
  return fetch(`/api${path}`, { method, ...options, headers }).catch(noAnswer);
}

/** Whether the browser's session is this page's owner's, as after they logged in again in another tab. */
export async function rejoin() {
  const { user, csrf } = await (await attempt("GET", "/session")).json().catch(() => ({}));
  const own = Boolean(user) && [user.name, ""].includes(me.name);
  if (own) me.csrf = csrf;
  dispatchEvent(new Event(own ? "loggedin" : "loggedout"));
  return own;
}

/** @param {string} name @param {string} password */
export async function logIn(name, password) {
  // The token stays out of `me`: it may be that of someone else's session, in whose name nothing is to be sent.
  const headers = { "X-CSRF-Token": (await get("/session")).csrf };
  await request("POST", "/session", { headers, body: JSON.stringify({ name, password }) });
  await rejoin();
}

/** @param {string} method @param {string} path below /api @param {RequestInit} [options] */
export async function request(method, path, options) {
  let response = await attempt(method, path, options);
  if (response.status === 401) {
    if (!await rejoin()) throw new ApiError(LOGGED_OUT, 401);
    response = await attempt(method, path, options);
  }
  if (response.ok) return response;
  const { message } = await response.json().catch(() => ({ message: response.statusText }));
  throw new ApiError(message, response.status);
}

/** @param {string} method @param {string} path @param {object} [body] @returns {Promise<any>} */
export async function send(method, path, body = {}) {
  const options = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  return (await request(method, path, options)).json().catch(noAnswer);
}

/** @param {string} path @param {Query} [query] @returns {Promise<any>} */
export async function get(path, query = {}) {
  const search = new URLSearchParams(Object.entries(query).map(([name, value]) => [name, String(value)]));
  return (await request("GET", `${path}?${search}`)).json().catch(noAnswer);
}

/**
 * For a list that is asked for again as the user types: an answer is dropped if a later request has gone out.
 * @param {string} path @param {(answer: any) => unknown} take @returns {(query: Query) => Promise<void>}
 */
export function latestOnly(path, take) {
  let latest = 0;
  return async (query) => {
    const own = ++latest;
    const answer = await get(path, query);
    if (own === latest) await take(answer);
  };
}

/** @param {string} path @param {object} [body] */
export const post = (path, body) => send("POST", path, body);

/** A frame's path below /api. @param {import("./types.js").Clip} clip @param {number} frame @param {number} [size] */
export function framePath(clip, frame, size) {
  return `/clips/${clip.id}/frames/${frame}.jpg?media=${encodeURIComponent(clip.media)}${size ? `&size=${size}` : ""}`;
}

/** @param {number} milliseconds @returns {Promise<void>} */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
