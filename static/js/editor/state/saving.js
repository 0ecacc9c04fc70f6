/** Edits: shown at once, and called saved only when the server has committed them. */

import { post } from "../../common/api.js";
import { toast } from "../../common/dialog.js";
import { Outbox } from "../../common/outbox.js";
import { clip, clipPath } from "./clip.js";
import { awaitFill, sync, trouble } from "./news.js";
import { previews, releasePose } from "./poses.js";
import { changed } from "./signals.js";
import { canEdit, view } from "./view.js";

/** @import {Preview} from "./poses.js" */

/** Edits of this page that lost to another's, and wait for the user's choice. */
export const conflicts = /** @type {import("../../common/types.js").Edit[]} */ ([]);

/** For so long the server remembers an edit that was announced. */
const ANNOUNCED_MILLISECONDS = 2000;

let announced = { person: 0, frame: -1, at: 0 };
/** The clip's version after the latest edit that was answered. */
let acknowledged = 0;

export const outbox = new Outbox(clip, (entry, outcome) => {
  changed("saving");
  if (!entry || !outcome) return;
  if (outcome instanceof Error) {
    toast(`That edit was not saved. ${outcome.message}`, { failure: true });
    previews.delete(entry.preview);
  } else {
    if (outcome.edit?.kind === "conflict") {
      conflicts.push(outcome.edit);
      previews.delete(entry.preview); // no block changes, so nothing else would replace it
    }
    acknowledged = outcome.version;
    if (entry.preview) entry.preview.version = outcome.version;
  }
  changed("poses");
  if (!outbox.waiting.length) (previews.has(entry.preview) ? awaitFill : sync)();
});
for (const { preview } of outbox.waiting) if (preview) previews.add(preview);

/**
 * @param {Record<string, unknown>} operation
 * @param {Preview} [preview] @param {number | null} [base] the revision that the user saw; null overrules any other
 */
export function save(operation, preview, base = clip.revision) {
  if (preview) previews.add(preview);
  else releasePose();
  changed("poses");
  outbox.add(operation, base, preview);
}

/** @param {import("../../common/outbox.js").Entry[]} entries */
export function setAside(entries) {
  outbox.setAside(entries);
  for (const { preview } of entries) previews.delete(preview);
  releasePose();
  changed("poses");
}

/** Let the server get ready to propagate, while the user is still making the edit. */
export function expectEdit() {
  const [{ person, frame }, at] = [view, performance.now()];
  const known = announced.person === person && announced.frame === frame && at - announced.at < ANNOUNCED_MILLISECONDS;
  if (known || trouble || !canEdit()) return;
  announced = { person, frame, at };
  post(`${clipPath}/prepare`, { person, frame }).catch(() => {});
}

/** Whether there are edits that `clip` does not show yet. */
export const isBehind = () => outbox.waiting.length > 0 || clip.version < acknowledged;

/** Resolves when every edit so far is saved, and its result is in `clip`. */
export async function saved() {
  await outbox.drained();
  await sync();
}

addEventListener("beforeunload", (event) => {
  if (outbox.waiting.length && outbox.trouble) event.preventDefault();
});
