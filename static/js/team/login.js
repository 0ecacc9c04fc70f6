/** The login page. */

import { logIn } from "../common/api.js";
import { byId } from "../common/dom.js";

const form = /** @type {HTMLFormElement} */ (byId("login"));

/** The page that was asked for, but never one of another site. */
function destination() {
  const next = new URLSearchParams(location.search).get("next") ?? "/";
  const url = URL.canParse(next, location.origin) ? new URL(next, location.origin) : null;
  return url?.origin === location.origin ? url.href : "/";
}

form.onsubmit = async (/** @type {Event} */ event) => {
  event.preventDefault();
  const typed = new FormData(form);
  try {
    await logIn(String(typed.get("name")), String(typed.get("password")));
    location.replace(destination());
  } catch (error) {
    byId("failure").textContent = /** @type {Error} */ (error).message;
    /** @type {HTMLInputElement} */ (form.elements.namedItem("password")).select();
  }
};
byId("log-in").removeAttribute("disabled");
