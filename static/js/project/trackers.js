/** The Trackers dialog: which one follows people, the network's download, and learning from the project. */

import { can } from "../common/account.js";
import { get, post } from "../common/api.js";
import { detectorChoice } from "../common/detectors.js";
import { openDialog } from "../common/dialog.js";
import { button, field, h, icon, patch } from "../common/dom.js";
import { count } from "../common/format.js";
import { isActive, jobRow } from "../common/jobs.js";

/** @import {Job} from "../common/types.js" */
/**
 * @typedef {{file: string | null, learnt_from: number[], held_out: number[], poses: number, points: number,
 *   old_pck: number, new_pck: number}} Learnt
 * @typedef {{name: string, human: boolean, reviewed_clips: number, reviewed_poses: number, latest: Learnt | null,
 *   in_use: Learnt | null}} Subject
 * @typedef {{detectors: string[], detector: string | null, network: {runtime: boolean, installed: boolean},
 *   skeletons: Subject[], jobs: Job[]}} Models
 * @typedef {(path: string, body?: object) => Promise<void>} Act
 */

const POLL_MILLISECONDS = 500;

export async function openTrackers() {
  const body = h("div", { class: "stack trackers" });
  let timer = 0;
  let open = true;
  const refresh = async () => {
    const models = /** @type {Models} */ (await get("/models"));
    const jobs = h("ul", { class: "stack" }, models.jobs.map((job) => jobRow(job, refresh)));
    patch(body, preference(models, act), network(models, act), learning(models, act), jobs);
    clearTimeout(timer);
    if (open && models.jobs.some(isActive)) timer = setTimeout(refresh, POLL_MILLISECONDS);
  };
  /** @type {Act} */
  const act = (path, settings) => post(`/models/${path}`, settings).then(refresh);
  await refresh();
  await openDialog({ title: "Trackers", body });
  open = false;
}

/** @param {Models} models @param {string} kind */
const barred = ({ jobs }, kind) => !can("admin") || jobs.some((job) => job.kind === kind && isActive(job));

/** @param {Models} models @param {Act} act */
function preference(models, act) {
  const choose = (/** @type {string | null} */ detector) => act("preference", { detector });
  return field("Track people with", detectorChoice(models, models.detector, choose, { disabled: !can("admin") }));
}

/** @param {Models} models @param {Act} act */
function network(models, act) {
  const { runtime, installed } = models.network;
  const download = button([icon("download"), "Download (9 MB)"], () => act("blazepose"),
    { disabled: !runtime || barred(models, "download") });
  return [
    h("h3", {}, "Neural tracker"),
    installed
      ? h("p", {}, "It is installed, and the automatic choice for people.")
      : h("div", { class: "row" },
        h("p", { class: "spacer" }, "Google's BlazePose makes far better first guesses of people."), download),
    !runtime && h("p", { class: "muted" }, "First install Posemend with its extra ", h("code", {}, "neural"),
      ", or run ", h("code", {}, "pip install ai-edge-litert"), " beside it."),
  ];
}

/** @param {Models} models @param {Act} act */
function learning(models, act) {
  return [
    h("h3", {}, "Learn from this project"),
    h("p", { class: "muted" }, "Trains a tracker on your reviewed frames in a few minutes, for any skeleton. " +
      "It needs two clips with reviewed frames, as some are held out to try it on."),
    ...models.skeletons.map((subject) => lesson(subject, barred(models, "learn"), act)),
  ];
}

/** @param {Subject} subject @param {boolean} busy @param {Act} act */
function lesson({ name: skeleton, reviewed_clips: clips, reviewed_poses: poses, latest, in_use: used }, busy, act) {
  const use = (/** @type {boolean} */ learnt) => () => act("use", { skeleton, learnt });
  const offered = latest?.file && latest.file !== used?.file;
  return h("div", { class: "card stack", "data-key": skeleton },
    h("div", { class: "row" },
      h("div", { class: "spacer cut" }, h("b", {}, skeleton),
        h("p", { class: "muted" }, `${count(poses, "reviewed pose")} in ${count(clips, "clip")}`)),
      button(latest ? "Learn again" : "Learn", () => act("learn", { skeleton }), { disabled: busy || clips < 2 })),
    latest && h("p", {}, verdict(latest)),
    offered && button("Use it for the next clips", use(true), { class: "primary", disabled: !can("admin") }),
    used && h("div", { class: "row" },
      h("p", { class: "spacer" }, `In use: the model learnt from ${count(used.learnt_from.length, "clip")}.`),
      button("Stop using it", use(false), { disabled: !can("admin") })));
}

/** @param {Learnt} learnt */
function verdict({ file, held_out: heldOut, points, old_pck: before, new_pck: after }) {
  const figures = `On ${count(heldOut.length, "held-out clip")}, the new model put ${after.toFixed(1)}% of ` +
    `${count(points, "joint")} right, against ${before.toFixed(1)}% before.`;
  return file ? figures : `${figures} That is not clearly better, so it was not kept.`;
}
