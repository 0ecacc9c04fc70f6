/** One's own password, and API tokens. */

import { can, me } from "../common/account.js";
import { get, post, send } from "../common/api.js";
import { openDialog, toast } from "../common/dialog.js";
import { button, byId, field, h, icon, patch, section, select } from "../common/dom.js";
import { moment } from "../common/format.js";
import { SHORTEST_PASSWORD, newPassword, table } from "./parts.js";

/** @typedef {{id: number, name: string, user: string, created_at: number, expires_at: number | null}} Token */

function changePassword() {
  const old = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const [fresh, again] = [newPassword(), newPassword()];
  const body = [
    h("input", { hidden: true, autocomplete: "username", value: me.name }),
    field("Current password", old),
    field(`New password (${SHORTEST_PASSWORD} characters or more)`, fresh),
    field("New password again", again),
  ];
  const submit = async () => {
    if (fresh.value !== again.value) throw new Error("The two new passwords differ");
    me.csrf = (await post("/password", { old: old.value, new: fresh.value })).csrf;
    toast("Your password is changed, and your other browsers are logged out.");
  };
  return openDialog({ title: "Change your password", body, action: "Change", submit });
}

async function addToken() {
  const name = h("input", { required: true, maxlength: 255, pattern: ".*\\S.*" });
  const days = select([[30, "30 days"], [90, "90 days"], [365, "A year"], ["", "Until it is revoked"]], 90, () => {});
  const secret = h("input", { readonly: true, spellcheck: "false" });
  const submit = async () => {
    secret.value = (await post("/tokens", { name: name.value, days: Number(days.value) || null })).secret;
  };
  const body = [field("What it is for", name), field("Lasts", days)];
  if (!await openDialog({ title: "New API token", body, action: "Make the token", submit })) return;
  load();
  const use = h("p", { class: "muted" }, "Send it as ", h("code", {}, "Authorization: Bearer …"), ". It acts as you.");
  openDialog({ title: "Your new token", body: [field("Copy it now: it is not shown again", secret), use] });
  secret.select();
}

/** @param {Token} token */
function tokenRow({ id, name, user, created_at, expires_at }) {
  const revoke = () => openDialog({
    title: `Revoke ${name}?`,
    body: h("p", {}, "Scripts that use this token are refused from now on."),
    action: "Revoke",
    danger: true,
    submit: () => send("DELETE", `/tokens/${id}`).then(load),
  });
  const expired = expires_at !== null && expires_at * 1000 < Date.now();
  const until = expired ? "Expired" : expires_at ? moment(expires_at) : "Never";
  const action = button("Revoke", revoke, { "aria-label": `Revoke ${name}` });
  return { key: id, faded: expired, cells: [name, user, moment(created_at), until, action] };
}

async function load() {
  const { tokens } = /** @type {{tokens: Token[]}} */ (await get("/tokens"));
  patch(byId("account"),
    section("Password", button("Change the password", changePassword),
      h("p", { class: "muted" }, `You are logged in as ${me.name}, with the role ${me.role}.`)),
    section("API tokens", button([icon("add"), "New token"], addToken),
      h("p", { class: "muted" }, "A token lets a script act as its owner.", can("admin") && " You see everyone's."),
      tokens.length > 0 && table(["For", "Owner", "Made", "Expires", ""], tokens.map(tokenRow))));
}

load();
