/** The keyboard: which key runs which command, and the user's own choices. */

import { byId } from "../../common/dom.js";
import { recall, remember } from "../../common/preferences.js";
import { commands, run } from "../actions/commands.js";
import { saveDraft } from "../actions/labels.js";
import { changed } from "../state/signals.js";
import { cancelGesture, endGesture, isDragging } from "./pointer.js";

const MODIFIERS = ["Control", "Meta", "Alt", "AltGraph", "Shift"];
const SYMBOLS = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** Keys by command id, where they are not the default ones. @type {Record<string, string[]>} */
let own = recall("keys", {});

/** @param {string} id */
export const keysOf = (id) => own[id] ?? commands[id].keys;

/** @param {string} chord */
export const spelled = (chord) => chord.replace(/Arrow\w+|Escape/, (name) => Reflect.get(SYMBOLS, name));

/** "Ctrl+Shift+Z", "?" or "Space"; null for a modifier alone. ⌘ counts as Ctrl. @param {KeyboardEvent} event */
export function chordOf(event) {
  if (MODIFIERS.includes(event.key)) return null;
  // Other alphabets, and Option on a Mac, give other characters: the key's place then stands for its letter.
  const foreign = event.code.startsWith("Key") && (event.key === "Dead" || event.key > "~");
  const typed = foreign ? event.code.slice(3) : event.key.replace(" ", "Space");
  const key = typed.length === 1 ? typed.toUpperCase() : typed;
  const isSymbol = key.length === 1 && !/[A-Z]/.test(key);
  const altGraph = isSymbol && event.getModifierState("AltGraph");
  const held = {
    Ctrl: (event.ctrlKey || event.metaKey) && !altGraph,
    Alt: event.altKey && !altGraph,
    Shift: event.shiftKey && !isSymbol,
  };
  return [...Object.keys(held).filter((name) => Reflect.get(held, name)), key].join("+");
}

/** @param {string | null} chord */
const commandFor = (chord) => Object.keys(commands).find((id) => keysOf(id).includes(chord ?? ""));

/** Give a command this key alone. Returns the command that lost it. @param {string} id @param {string} chord */
export function rebind(id, chord) {
  const loser = commandFor(chord);
  if (loser) own[loser] = keysOf(loser).filter((key) => key !== chord);
  own[id] = [chord];
  remember("keys", own);
  changed("view");
  return loser === id ? undefined : loser;
}

export function resetKeys() {
  remember("keys", (own = {}));
  changed("view");
}

/** Whether the focused control needs this key itself. @param {Element} target @param {string} chord */
function belongsTo(target, chord) {
  if (document.querySelector("dialog[open], :popover-open")) return true;
  if (target.matches("input[type=checkbox], button, a")) return chord === "Enter" || chord === "Space";
  return target.matches("input, select");
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const chord = chordOf(event);
  const target = /** @type {Element} */ (event.target);
  if (chord === "Escape" && target.closest("main, header")) byId("stage").focus();
  const id = commandFor(chord);
  if (!chord || !id || belongsTo(target, chord)) return;
  event.preventDefault();
  if (chord === "Escape" && cancelGesture()) return;
  endGesture();
  run(id, event.repeat);
}

export function listenToKeys() {
  addEventListener("keydown", onKey);
  addEventListener("keyup", () => isDragging() || saveDraft());
  for (const name of ["blur", "pagehide"]) addEventListener(name, () => [endGesture(), saveDraft()]);
  // Controls that are used with the pointer leave the keys to the stage, or Enter would press them again.
  let byPointer = false;
  addEventListener("keydown", () => (byPointer = false), true);
  addEventListener("mousedown", (event) => {
    byPointer = true;
    const target = /** @type {Element} */ (event.target);
    if (!target.closest("main, header") || target.closest("input, select")) return;
    event.preventDefault();
    byId("stage").focus();
  });
  byId("editor").addEventListener("change", () => byPointer && byId("stage").focus());
}
