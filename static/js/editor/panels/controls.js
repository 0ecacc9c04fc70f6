/** Buttons that run commands, and show their keys. */

import { button, h, icon } from "../../common/dom.js";
import { commands, isAvailable, run } from "../actions/commands.js";
import { keysOf, spelled } from "../input/keys.js";

/** @param {string} id */
export const keyCap = (id) => keysOf(id).length > 0 && h("kbd", {}, spelled(keysOf(id)[0]));

/** @param {string} id @param {import("../../common/dom.js").Child} label @param {Record<string, unknown>} [settings] */
export function commandButton(id, label, settings) {
  const { title, on } = commands[id];
  const keys = keysOf(id).map(spelled).join(" or ");
  return button(label, () => run(id), {
    title: keys ? `${title} (${keys})` : title,
    disabled: !isAvailable(id),
    "aria-pressed": on?.(),
    ...settings,
  });
}

/** @param {string} id @param {string} name of the icon */
export const commandIcon = (id, name) =>
  commandButton(id, icon(name), { class: "quiet", "aria-label": commands[id].title });

export const divider = () => h("span", { class: "divider" });
