/** The table of people: their progress and, for an admin, their accounts. */

import { ROLES, can, me } from "../common/account.js";
import { post, send } from "../common/api.js";
import { STATUSES, openAssign } from "../common/assigning.js";
import { openDialog, openMenu, toast } from "../common/dialog.js";
import { button, captioned, field, h, icon, iconButton, section, select } from "../common/dom.js";
import { moment } from "../common/format.js";
import { SHORTEST_PASSWORD, newPassword, table, workDone } from "./parts.js";

/** @import {Member} from "./types.js" */

const ROLE_CHOICES = captioned(ROLES);
const PASSWORD_LABEL = `Password (${SHORTEST_PASSWORD} characters or more)`;

/** @param {() => unknown} refresh */
function addPerson(refresh) {
  const name = h("input", { required: true, maxlength: 64, autocomplete: "off" });
  const [role, password] = [select(ROLE_CHOICES, "labeller", () => {}), newPassword()];
  const body = [
    field("Name", name),
    field("Role", role),
    h("p", { class: "muted" },
      "A labeller sees only their own clips. A reviewer also adds, assigns, judges and exports clips. ",
      "An admin also manages people, skeletons and trackers."),
    field(PASSWORD_LABEL, password),
  ];
  const submit = () => post("/users", { name: name.value, role: role.value, password: password.value }).then(refresh);
  return openDialog({ title: "Add a person", body, action: "Add", submit });
}

/** @param {Member} person @param {() => unknown} refresh */
function row(person, refresh) {
  const { id, name, role, disabled, statuses, edited_at: edited } = person;
  const change = (/** @type {object} */ fields) => send("PATCH", `/users/${id}`, fields).finally(refresh);
  const setPassword = () => {
    const password = newPassword();
    const submit = () => change({ password: password.value }).then(() => toast(`${name} has a new password.`));
    const body = [field(PASSWORD_LABEL, password), h("p", { class: "muted" }, "They are logged out everywhere.")];
    return openDialog({ title: `Set the password of ${name}`, body, action: "Set", submit });
  };
  const disable = () => openDialog({
    title: `Disable ${name}?`,
    body: h("p", {}, "They are logged out, and their tokens are revoked. Their labels and assignments stay."),
    action: "Disable",
    danger: true,
    submit: () => change({ disabled: true }),
  });
  const manages = can("admin") && name !== me.name;
  const menu = (/** @type {Event} */ event) => openMenu(event, [
    ["Assign clips…", () => openAssign({ user: person }, refresh), !disabled],
    manages && ["Set the password…", setPassword],
    manages && (disabled ? ["Enable", () => change({ disabled: false })] : ["Disable…", disable]),
  ]);
  const cells = [
    [name, disabled && " (disabled)"],
    manages ? select(ROLE_CHOICES, role, (to) => change({ role: to }), { "aria-label": `Role of ${name}` }) : role,
    Object.values(statuses).some(Boolean) && workDone(person),
    ...Object.keys(STATUSES).map((status) => statuses[status] || "–"),
    edited !== null && moment(edited),
    iconButton("more", `Actions for ${name}`, menu),
  ];
  return { key: id, faded: disabled, cells };
}

/** @param {Member[]} people @param {() => unknown} refresh */
export function peopleSection(people, refresh) {
  const headings = ["Name", "Role", "Done", ...Object.values(STATUSES), "Latest edit", ""];
  return section("People", can("admin") && button([icon("add"), "Add a person"], () => addPerson(refresh)),
    table(headings, people.map((person) => row(person, refresh))));
}
