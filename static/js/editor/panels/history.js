/** The log of edits. */

import { get } from "../../common/api.js";
import { button, h, iconButton } from "../../common/dom.js";
import { moment } from "../../common/format.js";
import { restore } from "../actions/history.js";
import { goToIfAny } from "../actions/navigation.js";
import { clip, clipPath } from "../state/clip.js";
import { changed } from "../state/signals.js";

/** @import {Edit} from "../../common/types.js" */

const PAGE = 50;
const PREFIXES = { edit: "", undo: "Undo: ", redo: "Redo: ", conflict: "Conflict, not applied: " };

/** @type {Edit[]} */
let edits = [];
let loadedAt = 0;
let more = false;

/** @param {number} [before] */
async function load(before) {
  const page = (await get(`${clipPath}/edits`, { limit: PAGE, ...(before ? { before } : {}) })).edits;
  edits = before ? [...edits.filter(({ revision }) => revision >= before), ...page] : page;
  more = page.length === PAGE;
  changed("saving");
}

/** @param {Edit} edit */
function row(edit) {
  const lost = edit.kind === "conflict";
  const lines = [
    h("span", { class: lost && "bad" }, PREFIXES[edit.kind], edit.caption),
    h("span", { class: "muted" }, `${edit.author}, ${moment(edit.created_at)}`),
  ];
  const label = lost ? `Apply after all: ${edit.caption}` : `Go back to just after: ${edit.caption}`;
  return h("li", { class: "row", "data-key": edit.revision },
    button(lines, () => goToIfAny(edit.frame), { class: "entry two-lines" }),
    (lost || edit !== edits[0]) && iconButton(lost ? "check" : "undo", label, () => restore(edit.revision)));
}

export function historyPanel() {
  if (loadedAt !== clip.revision) {
    loadedAt = clip.revision;
    load();
  }
  if (!clip.revision) return h("p", { class: "muted" }, "Every edit will be listed here, and you can go back to any.");
  return [h("ul", {}, edits.map(row)), more && button("Earlier edits", () => load(edits.at(-1)?.revision))];
}
