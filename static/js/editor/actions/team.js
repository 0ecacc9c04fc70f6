/** Handing a clip in, judging it, and comments. */

import { post, send } from "../../common/api.js";
import { openDialog, toast } from "../../common/dialog.js";
import { field, h } from "../../common/dom.js";
import { count, keyframesDone } from "../../common/format.js";
import { clip, clipPath } from "../state/clip.js";
import { sync } from "../state/news.js";
import { saved } from "../state/saving.js";
import { view } from "../state/view.js";

export const openComments = () => clip.comments.filter(({ resolved }) => !resolved);

/** An edit that arrived later would reopen the clip, so all go first. @param {string} step @param {object} [body] */
async function take(step, body) {
  await saved();
  await post(`${clipPath}/${step}`, body);
  await sync();
}

export async function submit() {
  const handIn = () => take("submit").then(() => toast("Submitted. Another edit takes it back."));
  await saved();
  const open = openComments().length;
  if (clip.keyframes_done >= clip.keyframes && !open) return handIn();
  const body = h("p", {}, `Done: ${keyframesDone(clip)}.`, open > 0 && ` Still open: ${count(open, "comment")}.`);
  await openDialog({ title: "Submit it unfinished?", body, action: "Submit", submit: handIn });
}

export const approve = () => take("approve").then(() => toast(`Approved ${clip.name}`));

/** @param {boolean} required */
const commentBox = (required) => h("textarea", { required, rows: 4, maxlength: 2000, autofocus: "" });

export function sendBack() {
  const [frame, open] = [view.wanted, openComments().length];
  const text = commentBox(!open);
  const body = [
    field(`What to change on frame ${frame}${open ? " (optional)" : ""}`, text),
    open > 0 && h("p", { class: "muted" }, `They also get ${count(open, "open comment")}.`),
  ];
  const act = () => take("send-back", { comment: text.value.trim() ? { frame, text: text.value } : null });
  return openDialog({ title: `Send back to ${clip.assignment?.user}`, body, action: "Send back", submit: act });
}

export function comment() {
  const [frame, text] = [view.frame, commentBox(true)];
  const body = field("Comment", text);
  const pin = () => post(`${clipPath}/comments`, { frame, text: text.value }).then(sync);
  return openDialog({ title: `Comment on frame ${frame}`, body, action: "Pin it", submit: pin });
}

/** @param {number} id @param {boolean} resolved */
export const resolve = (id, resolved) => send("PATCH", `${clipPath}/comments/${id}`, { resolved }).then(sync);
