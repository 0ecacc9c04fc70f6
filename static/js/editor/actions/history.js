/** Undo, redo and restoring. The server keeps the stacks, so they outlive the page. */

import { toast } from "../../common/dialog.js";
import { capital } from "../../common/format.js";
import { clip } from "../state/clip.js";
import { trouble } from "../state/news.js";
import { conflicts, outbox, save, saved } from "../state/saving.js";
import { changed } from "../state/signals.js";
import { goToIfAny } from "./navigation.js";

/** @param {"undo" | "redo"} type */
export async function reverse(type) {
  const away = outbox.trouble || trouble;
  // It would show nothing now, and each further press would take back another edit later, unseen.
  if (away) return toast(`${capital(type)} has to wait. ${away}.`);
  const { revision } = clip;
  save({ type }, undefined, null);
  await saved();
  const edit = clip[type === "undo" ? "redo" : "undo"];
  if (!edit || clip.revision === revision || edit.kind !== type) return;
  goToIfAny(edit.frame);
  toast(`${type === "undo" ? "Undone" : "Redone"}: ${edit.caption}`);
}

/** Save an edit that reaches beyond the screen, and say how far. @param {string} message @param {{}} operation */
export async function undoable(message, operation) {
  const { revision } = clip;
  save(operation);
  await saved();
  const edit = clip.undo;
  if (!edit || edit.revision <= revision) return;
  const undo = () => (clip.undo?.revision === edit.revision ? reverse("undo") : toast("Undo your later edits first."));
  toast(message, { action: ["Undo", undo] });
}

/** Go back to a revision, or apply one that lost a conflict. @param {number} revision */
export function restore(revision) {
  save({ type: "restore", revision }, undefined, null);
}

/** @param {boolean} useMine */
export function settleConflicts(useMine) {
  for (const edit of conflicts.splice(0)) if (useMine) restore(edit.revision);
  changed("saving");
}
