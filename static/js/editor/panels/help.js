/** The list of keys, in which each can be changed. */

import { openDialog } from "../../common/dialog.js";
import { button, h, patch, spacer } from "../../common/dom.js";
import { commands, groups } from "../actions/commands.js";
import { chordOf, keysOf, rebind, resetKeys, spelled } from "../input/keys.js";

const POINTER = {
  "Move a joint": "drag it",
  "Pull the nearest joint here": "Ctrl-click",
  "Move a limb": "drag a bone, or Shift-drag",
  "Move the pose": "Alt-drag",
  "Occluded or visible": "right-click",
  "Zoom": "wheel or pinch",
  "Pan": "drag the picture",
  "Mark a range": "Shift-drag the timeline",
};

export function openHelp() {
  const body = h("div", { class: "stack" });
  /** The command that waits for its new key. */
  let listening = "";
  let message = "Choose a line, then press the key that you want for it.";

  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const chord = chordOf(event);
    if (!listening || !chord || event.key === "Tab") return;
    event.preventDefault();
    const loser = chord === "Escape" ? undefined : rebind(listening, chord);
    if (loser) message = `${spelled(chord)} was taken from “${commands[loser].title}”.`;
    listen("");
  };
  const listen = (/** @type {string} */ id) => {
    listening = id;
    draw();
  };
  const row = (/** @type {string} */ id) => {
    const keys = id === listening ? ["Press a key…"] : keysOf(id).map((key) => h("kbd", {}, spelled(key)));
    const settings = { class: "entry", "aria-current": id === listening };
    return h("li", {}, button([commands[id].title, spacer(), ...keys], () => listen(id), settings));
  };
  const section = (/** @type {string} */ title, /** @type {Node[]} */ rows) =>
    h("section", {}, h("h3", {}, title), h("ul", {}, rows));
  const draw = () => patch(body,
    h("div", { class: "row" },
      h("p", { class: "muted spacer", role: "status" }, message),
      button("Default keys", () => [resetKeys(), listen("")])),
    h("div", { class: "keys" },
      Object.entries(groups).map(([title, group]) => section(title, Object.keys(group).map(row))),
      section("Pointer", Object.entries(POINTER).map(([what, how]) =>
        h("li", { class: "row" }, what, spacer(), h("span", { class: "muted" }, how))))));
  draw();
  addEventListener("keydown", onKey);
  openDialog({ title: "Keys", body, wide: true }).then(() => removeEventListener("keydown", onKey));
}
