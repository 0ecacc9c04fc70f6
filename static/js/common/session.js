/** The account's menu, and logging in again without leaving the page, which may hold work. */

import { can, me } from "./account.js";
import { logIn, rejoin, send } from "./api.js";
import { openDialog, openMenu } from "./dialog.js";
import { button, byId, field, h, icon } from "./dom.js";

const banner = h("div", { id: "logged-out", class: "toast failure card row", role: "alert" },
  icon("warning"),
  h("span", {}, "You are logged out. Your edits wait in this browser."),
  button("Log in", openLogin, { class: "primary" }));

function openLogin() {
  // Edits that are waiting belong to whoever made them, so only they can log in here.
  const name = h("input", { value: me.name, readonly: Boolean(me.name), required: true, autocomplete: "username" });
  const password = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const body = [field("Name", name), field("Password", password)];
  openDialog({ title: "Log in again", body, action: "Log in", submit: () => logIn(name.value, password.value) });
  if (me.name) password.focus();
}

async function logOut() {
  await send("DELETE", "/session").catch((error) => error.status === 401 || Promise.reject(error));
  location.assign("/login");
}

// No dialog opens by itself: it would take the pointer and the keys from someone who is in the middle of a fix.
addEventListener("loggedout", () => banner.isConnected || byId("toasts").before(banner));
addEventListener("focus", () => banner.isConnected && rejoin());
addEventListener("loggedin", () => banner.remove());

document.getElementById("account-menu")?.addEventListener("click", (event) => openMenu(event, [
  can("reviewer") && ["Team", () => location.assign("/team")],
  ["Password and tokens", () => location.assign("/account")],
  [`Log out ${me.name}`, logOut],
]));
