/** Uploads under way. */

import { post } from "../common/api.js";
import { button, h, iconButton } from "../common/dom.js";
import { progressLine } from "../common/jobs.js";
import { dropUpload, sendFiles } from "../common/sending.js";

/** @import {Source} from "./files.js" */
/** @import {Job} from "../common/types.js" */
/** @typedef {{source: Source, share: number, error: string, stop: AbortController, retry: () => void}} Upload */

/** A browser has six connections to a server, and the page needs some of them. */
const AT_ONCE = 3;

/** @type {Set<Upload>} */
const uploads = new Set();
/** @type {Promise<unknown>[]} */
const lanes = Array.from({ length: AT_ONCE }, () => Promise.resolve());

/**
 * @param {Source} source @param {object} settings of the new clip
 * @param {() => void} onProgress @param {(job: Job) => Promise<unknown>} onDone when the server has it all
 */
export function upload(source, settings, onProgress, onDone) {
  const retry = () => {
    uploads.delete(entry);
    upload(source, settings, onProgress, onDone);
  };
  /** @type {Upload} */
  const entry = { source, share: 0, error: "", stop: new AbortController(), retry };
  uploads.add(entry);
  onProgress();
  const turn = async () => {
    try {
      await onDone(await transfer(entry, settings, onProgress));
      uploads.delete(entry);
    } catch (error) {
      entry.error = /** @type {Error} */ (error).message;
    }
    onProgress();
  };
  lanes.push(Promise.resolve(lanes.shift()).then(turn));
}

/** @param {Upload} entry @param {object} settings @param {() => void} onProgress @returns {Promise<Job>} */
async function transfer(entry, settings, onProgress) {
  const report = (/** @type {number} */ share) => {
    entry.share = share;
    onProgress();
  };
  const upload = await sendFiles(entry.source.files, report, entry.stop.signal);
  return post(`/uploads/${upload}/clip`, { name: entry.source.name, ...settings }).catch(async (error) => {
    await dropUpload(upload);
    throw error;
  });
}

/** @param {() => void} onChange */
export function uploadRows(onChange) {
  return [...uploads].map((entry) => {
    const caption = `Uploading ${entry.source.name}`;
    const cancel = () => {
      entry.stop.abort();
      uploads.delete(entry);
      onChange();
    };
    return h("li", { class: "job" },
      entry.error
        ? h("div", {}, caption, h("span", { class: "bad", role: "alert" }, entry.error))
        : progressLine(caption, entry.share),
      entry.error && button("Retry", entry.retry),
      iconButton("close", `${entry.error ? "Dismiss" : "Cancel"}: ${caption}`, cancel));
  });
}

addEventListener("beforeunload", (event) => {
  if (uploads.size) event.preventDefault();
});
