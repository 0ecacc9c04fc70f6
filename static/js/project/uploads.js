/** Uploads under way. */

import { post, putFile, send } from "../common/api.js";
import { button, h, iconButton } from "../common/dom.js";
import { progressLine } from "../common/jobs.js";

/** @import {Source} from "./files.js" */
/**
 * @typedef {{source: Source, sent: number, size: number, error: string, stop: AbortController,
 *   retry: () => void}} Upload
 */

/** A browser has six connections to a server, and the page needs some of them. */
const AT_ONCE = 3;

/** @type {Set<Upload>} */
const uploads = new Set();
/** @type {Promise<unknown>[]} */
const lanes = Array.from({ length: AT_ONCE }, () => Promise.resolve());

/**
 * @param {Source} source @param {object} settings of the new clip
 * @param {() => void} onProgress @param {() => Promise<unknown>} onDone called when the server has it all
 */
export function upload(source, settings, onProgress, onDone) {
  const size = source.files.reduce((sum, file) => sum + file.size, 0);
  const retry = () => {
    uploads.delete(entry);
    upload(source, settings, onProgress, onDone);
  };
  /** @type {Upload} */
  const entry = { source, sent: 0, size, error: "", stop: new AbortController(), retry };
  uploads.add(entry);
  onProgress();
  const turn = async () => {
    try {
      await transfer(entry, settings, onProgress);
      await onDone();
      uploads.delete(entry);
    } catch (error) {
      entry.error = /** @type {Error} */ (error).message;
    }
    onProgress();
  };
  lanes.push(Promise.resolve(lanes.shift()).then(turn));
}

/** @param {Upload} entry @param {object} settings @param {() => void} onProgress */
async function transfer(entry, settings, onProgress) {
  const path = `/uploads/${(await post("/uploads")).upload}`;
  try {
    for (const file of entry.source.files) {
      const before = entry.sent;
      const report = (/** @type {number} */ bytes) => {
        entry.sent = before + bytes;
        onProgress();
      };
      await putFile(`${path}?${new URLSearchParams({ name: file.name })}`, file, report, entry.stop.signal);
      report(file.size);
    }
    await post(`${path}/clip`, { name: entry.source.name, ...settings });
  } catch (error) {
    await send("DELETE", path);
    throw error;
  }
}

/** @param {() => void} onChange */
export function uploadRows(onChange) {
  return [...uploads].map((entry) => {
    const caption = `Uploading ${entry.source.name}`;
    const share = entry.sent / Math.max(entry.size, 1);
    const cancel = () => {
      entry.stop.abort();
      uploads.delete(entry);
      onChange();
    };
    return h("li", { class: "job" },
      entry.error
        ? h("div", {}, caption, h("span", { class: "bad", role: "alert" }, entry.error))
        : progressLine(caption, `${Math.floor(share * 100)}%`, share),
      entry.error && button("Retry", entry.retry),
      iconButton("close", `${entry.error ? "Dismiss" : "Cancel"}: ${caption}`, cancel));
  });
}

// A failed upload may be a recording, of which there is no other copy.
addEventListener("beforeunload", (event) => {
  if (uploads.size) event.preventDefault();
});
