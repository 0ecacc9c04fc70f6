/** Choosing among clips. The server finds them, so that a large project lists no more than a small one. */

import { checkbox, h, withValue } from "./dom.js";

export const LISTED = 50;

/**
 * @template {{id: number, name: string}} Item
 * @param {object} list
 * @param {Item[]} list.clips the first of those found
 * @param {number} list.found
 * @param {(words: string) => unknown} list.search
 * @param {import("./dom.js").Child} list.actions beside the search
 * @param {(clip: Item) => boolean} list.isChosen
 * @param {(clip: Item) => unknown} list.toggle
 * @param {(clip: Item) => string | undefined} list.note
 */
export function checklist({ clips, found, search, actions, isChosen, toggle, note }) {
  const row = (/** @type {Item} */ clip) => h("li", { "data-key": clip.id }, h("label", { class: "row" },
    checkbox(isChosen(clip), () => toggle(clip)),
    h("span", { class: "cut spacer" }, clip.name),
    h("span", { class: "muted" }, note(clip))));
  const more = found - clips.length;
  return h("div", { class: "stack" },
    h("div", { class: "row" }, searchBox(search), actions),
    h("ul", { class: "checklist", "aria-label": "Clips" },
      clips.map(row),
      !found && h("li", { class: "muted" }, "No clips."),
      more > 0 && h("li", { class: "muted" }, `and ${more.toLocaleString("en")} more, which the search finds`)));
}

/** @param {(words: string) => unknown} search */
export const searchBox = (search) => h("input", {
  type: "search", placeholder: "Search", "aria-label": "Search clips", maxlength: 255, oninput: withValue(search),
});
