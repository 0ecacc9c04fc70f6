/** Giving a clip its video back, and emptying the bin. */

import { can } from "../common/account.js";
import { get, post, send } from "../common/api.js";
import { openDialog, toast } from "../common/dialog.js";
import { field, h, patch } from "../common/dom.js";
import { count } from "../common/format.js";
import { finished, progressLine } from "../common/jobs.js";
import { sendFiles } from "../common/sending.js";

/** @import {Clip} from "../common/types.js" */

/** The ids of the clips whose video is known to be missing. @type {Set<number>} */
export const missing = new Set();

/** Ask why a clip's picture did not load. @param {Clip} clip @param {() => unknown} refresh */
export async function checkVideo(clip, refresh) {
  if (!can("admin") || !(await get(`/clips/${clip.id}/video`).catch(() => ({}))).trouble) return;
  missing.add(clip.id);
  refresh();
}

/** @param {Clip} clip @param {() => unknown} refresh */
export async function openRelink(clip, refresh) {
  const { trouble } = await get(`/clips/${clip.id}/video`);
  const input = h("input", { type: "file", multiple: true, required: true });
  const progress = h("div");
  const stop = new AbortController();
  /** @param {string} caption @param {number} share */
  const show = (caption, share) => patch(progress, progressLine(caption, share));
  const submit = async () => {
    const upload = await sendFiles([...(input.files ?? [])], (share) => show("Uploading", share), stop.signal);
    const job = await post(`/clips/${clip.id}/relink/${upload}`);
    try {
      await finished(job, (now) => show("Checking", now.progress));
    } finally {
      patch(progress);
      await send("DELETE", `/jobs/${job.id}`);
    }
    toast(`${clip.name} has its video back`);
  };
  const body = [
    h("p", { class: trouble ? "bad" : "muted" }, trouble ?? "Its video is where it should be."),
    h("p", {}, "Choose the very file that was labelled, or all of its frames. It is checked, and then copied into ",
      "the project. To leave it where it is, run ", h("code", {}, "posemend relink"), " on the server."),
    field("Video", input),
    progress,
  ];
  const relinked = await openDialog({ title: `Relink ${clip.name}`, body, action: "Relink", submit });
  stop.abort();
  if (relinked || !trouble) missing.delete(clip.id);
  refresh();
}

/** @param {number} clips how many are in it @param {() => unknown} refresh */
export function openEmptyBin(clips, refresh) {
  const body = h("p", {}, `This removes ${count(clips, "clip")} for good, with all labels, history and blind passes. `,
    "Videos that were copied in are deleted; linked ones stay. It cannot be undone.");
  const submit = () => send("DELETE", "/bin").then(refresh);
  return openDialog({ title: "Empty the bin?", body, action: "Remove for good", danger: true, submit });
}
