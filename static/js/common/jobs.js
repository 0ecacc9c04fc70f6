/** Background jobs: their rows, and waiting for one. */

import { ApiError, get, post, send, sleep } from "./api.js";
import { button, h, icon, iconButton } from "./dom.js";

/** @import {Job} from "./types.js" */

const COMPILED = ["find", "track", "correct", "learn"];

/** @param {Job} job */
export const isActive = (job) => job.status === "queued" || job.status === "running";

/** @param {number} share */
const percent = (share) => `${Math.floor(share * 100)}%`;

/** @param {Job} job */
export function jobStatus({ status, progress }) {
  if (status === "queued") return "waiting";
  return progress ? percent(progress) : "starting";
}

/** @param {string} caption @param {number | null} share from 0 to 1, if it is known @param {string} [status] */
export function progressLine(caption, share, status = share === null ? "" : percent(share)) {
  return h("div", {},
    h("div", { class: "row" }, h("span", { class: "cut spacer" }, caption), h("span", { class: "muted" }, status)),
    h("progress", { value: share, "aria-label": caption }));
}

/** A job reports nothing while its code is compiled, which must not look like a hang. @param {Job} job */
export function activeLine(job, caption = job.caption) {
  const silent = job.status === "running" && !job.progress;
  const line = progressLine(caption, silent ? null : job.progress, jobStatus(job));
  if (silent && COMPILED.includes(job.kind)) {
    line.append(h("p", { class: "muted slow" }, "The first run after installing compiles its code, and takes longer."));
  }
  return line;
}

/** @param {Job} job @param {() => unknown} onChange called after a cancel or a retry */
export function jobRow(job, onChange) {
  const dismiss = () => send("DELETE", `/jobs/${job.id}`).then(onChange);
  const retry = () => post(`/jobs/${job.id}/retry`).then(onChange);
  const download = { class: "button", href: `/api/exports/${job.id}.zip`, download: "" };
  const failure = job.error && h("span", { class: "bad", role: "alert" }, job.error);
  const uploadIsGone = ["import", "relink"].includes(job.kind) && job.result?.refused;
  return h("li", { class: "job", "data-key": job.id, "data-status": job.status },
    isActive(job)
      ? activeLine(job)
      : h("div", {}, h("span", {}, job.caption), failure),
    job.status === "failed" && !uploadIsGone && button("Retry", retry),
    job.status === "done" && h("a", download, icon("download"), "Download"),
    iconButton("close", `${isActive(job) ? "Cancel" : "Dismiss"}: ${job.caption}`, dismiss));
}

/** The job once it is over. Throws if it failed. @param {Job} job @param {(job: Job) => void} [onProgress] */
export async function finished(job, onProgress) {
  while (isActive(job)) {
    onProgress?.(job);
    await sleep(250);
    job = await get(`/jobs/${job.id}`);
  }
  if (job.error) throw new ApiError(job.error, 422);
  return job;
}
