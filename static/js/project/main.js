/** The project page. */

import { can } from "../common/account.js";
import { get, latestOnly, post } from "../common/api.js";
import { searchBox } from "../common/checklist.js";
import { openDialog, toast } from "../common/dialog.js";
import { button, byId, captioned, checkbox, h, icon, patch, select, spacer, withValue } from "../common/dom.js";
import { openExport } from "../common/export.js";
import { address, estimate, inOrder, reason } from "../common/findings.js";
import { clamp, count } from "../common/format.js";
import { finished, isActive, jobRow } from "../common/jobs.js";
import { sendLeftovers } from "../common/outbox.js";
import { recall, remember } from "../common/preferences.js";
import { openSkeletonEditor } from "../common/skeleton-editor.js";
import { clipCard } from "./cards.js";
import { chosen, dropped, sources } from "./files.js";
import { openRecorder } from "./recording.js";
import { findLeftovers, forget, leftoverRows } from "./takes.js";
import { openTrackers } from "./trackers.js";
import { openEmptyBin } from "./upkeep.js";
import { upload, uploadRows } from "./uploads.js";

/** @import {Project, Queue} from "../common/types.js" */

const PAGE = 40;
const JOBS_SHOWN = 30;
const JOB_ORDER = ["running", "failed", "queued", "done"];
const POLL_MILLISECONDS = { busy: 400, idle: 3000 };
const PRESETS = new Map([
  ["body14", "body14: whole body"],
  ["yang26", "yang26: mid-limbs too"],
  ["upper7", "upper7: nose and arms"],
  ["coco17", "coco17: as in COCO"],
]);

/** @type {Project | null} */
let project = null;
let timer = 0;
const settings = recall("adding", { skeleton: "body14", stride: 10, track: true });
const list = { search: "", limit: PAGE, bin: false };

const ask = latestOnly("/project", (answer) => {
  if (list.bin && !answer.counts.binned) return show({ bin: false });
  project = answer;
});

/** @returns {Promise<void>} */
async function refresh() {
  try {
    await ask(list);
    byId("offline").hidden = true;
  } catch (error) {
    byId("offline").textContent = `${/** @type {Error} */ (error).message}. Trying again…`;
    byId("offline").hidden = false;
  }
  draw();
  clearTimeout(timer);
  timer = setTimeout(refresh, POLL_MILLISECONDS[project?.jobs.some(isActive) ? "busy" : "idle"]);
}

/** @param {Partial<typeof list>} change */
function show(change) {
  Object.assign(list, { limit: PAGE }, change);
  return refresh();
}

/** @param {Partial<typeof settings>} change */
function configure(change) {
  remember("adding", Object.assign(settings, change));
  draw();
}

function draw() {
  drawWork();
  if (!project) return;
  if (!project.skeletons.some(({ name }) => name === settings.skeleton)) settings.skeleton = project.skeletons[0].name;
  const used = project.counts.kept + project.counts.binned > 0;
  byId("project").classList.toggle("unused", !used);
  patch(byId("add-settings"), addSettings(project));
  patch(byId("overview"), used && overview(project));
  patch(byId("clips"), used || !can("reviewer") ? clipList(project) : welcome(project));
}

function drawWork() {
  const jobs = project?.jobs.toSorted((a, b) => JOB_ORDER.indexOf(a.status) - JOB_ORDER.indexOf(b.status)) ?? [];
  patch(byId("work"),
    leftoverRows(addRecording, drawWork),
    uploadRows(drawWork),
    jobs.slice(0, JOBS_SHOWN).map((job) => jobRow(job, refresh)),
    jobs.length > JOBS_SHOWN && h("li", { class: "muted" }, `and ${count(jobs.length - JOBS_SHOWN, "more job")}`));
}

/** The next clips get the one that is saved. @param {string | null} name null for a new one */
async function editSkeleton(name) {
  byId("skeletons").focus(); // a list that has the focus keeps showing what was chosen in it
  const saved = await openSkeletonEditor(name);
  await refresh();
  if (saved) configure({ skeleton: saved });
}

/** @param {Project} project */
function addSettings({ skeletons }) {
  const stride = withValue((value) => configure({ stride: clamp(Math.round(Number(value)), 1, 1000) }));
  const names = captioned(skeletons.map(({ name }) => name), (name) => PRESETS.get(name) ?? name);
  if (can("admin")) names.push(["", "New, as for an animal…"]);
  return [
    h("label", { class: "row" }, "Skeleton",
      select(names, settings.skeleton, (skeleton) => (skeleton ? configure({ skeleton }) : editSkeleton(null)))),
    h("label", { class: "row", title: "The stride: the editor stops on these frames, and fills those between" },
      "Label every", h("input", { type: "number", min: 1, max: 1000, value: settings.stride, onchange: stride }),
      "frames"),
    h("label", { class: "row", title: "Turn this off to trim a clip first" },
      checkbox(settings.track, (track) => configure({ track })), "Track at once"),
  ];
}

/** @param {Project} project */
function overview({ counts: { kept, binned }, latest }) {
  return [
    h("h2", {}, count(kept, "clip")),
    searchBox((search) => show({ search })),
    spacer(),
    list.bin && can("admin") && button("Empty the bin…", () => openEmptyBin(binned, refresh)),
    binned > 0 && button(`Bin (${binned})`, () => show({ bin: !list.bin }), { "aria-pressed": list.bin }),
    button("Review queue", openQueue),
    latest && h("a", { class: "button primary", href: `/clips/${latest.id}`, title: latest.name },
      icon("play"), "Continue where I stopped"),
  ];
}

/** @param {Project} project */
function clipList({ clips, jobs, counts: { found } }) {
  const none = can("reviewer") ? "No clips." : "No clip is assigned to you yet.";
  if (!found) return h("p", { class: "empty muted" }, list.search ? "No clip has that name." : none);
  const more = () => show({ limit: list.limit + PAGE });
  return [
    h("ul", { class: "clips" }, clips.map((clip) => clipCard(clip, jobs, refresh))),
    found > clips.length && button(`Show more (${found - clips.length} left)`, more, { class: "more" }),
  ];
}

/** @param {Project} project */
function welcome({ jobs }) {
  const steps = [
    ["1. Add a video", "Posemend finds the person and follows them."],
    ["2. Fix every 10th frame", "Drag what is wrong and press Enter. The frames between fill in."],
    ["3. Check and export", "A queue leads you to the few frames in doubt."],
  ];
  return h("div", { class: "empty" },
    h("ol", { class: "steps" }, steps.map(([title, text]) =>
      h("li", {}, h("h2", {}, title), h("p", { class: "muted" }, text)))),
    button("Try the sample clip", () => post("/sample").then(refresh), { disabled: jobs.some(isActive) }),
    can("admin") && h("p", { class: "row muted" }, "The best first guesses of people come from a 9 MB download.",
      button("Neural tracker…", editTrackers)));
}

const editTrackers = () => openTrackers().then(refresh);

async function openQueue() {
  const queue = /** @type {Queue} */ (await get("/review"));
  const rows = inOrder(queue).map((finding) => h("li", {},
    h("a", { href: address(finding) }, `${finding.clip_name}, frame ${finding.frame}`),
    h("p", { class: "muted" }, reason(finding))));
  const body = [h("p", {}, `${estimate(queue)} in this project.`), h("ul", { class: "stack" }, rows)];
  const submit = () => location.assign(address(inOrder(queue)[0]));
  await openDialog({ title: "Review queue", body, action: rows.length ? "Start reviewing" : undefined, submit });
}

/** @param {import("./files.js").Picked[]} picked */
function add(picked) {
  const found = sources(picked);
  if (!found.length) toast("There is no video and no picture in that.", { failure: true });
  for (const source of found) upload(source, { ...settings }, drawWork, refresh);
}

/** The browser keeps it until it is a clip. @param {File} file */
function addRecording(file) {
  upload({ name: file.name, files: [file] }, { ...settings }, drawWork, (job) => {
    finished(job).then(({ status }) => status === "done" && forget(file), () => {}); // the job's row tells a failure
    return refresh();
  });
}

/** Files that are dropped on a dialog are its own, and no videos. @param {DragEvent} event */
const bringsClips = (event) =>
  can("reviewer") && event.dataTransfer?.types.includes("Files") && !document.querySelector("dialog[open]");

for (const id of ["files", "folder"]) {
  const input = /** @type {HTMLInputElement} */ (byId(id));
  byId(`choose-${id}`).onclick = () => input.click();
  input.onchange = () => {
    add(chosen(input.files ?? []));
    input.value = "";
  };
}
addEventListener("dragover", (event) => {
  if (!bringsClips(event)) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", async (event) => {
  if (!event.dataTransfer || !bringsClips(event)) return;
  event.preventDefault();
  document.body.classList.remove("dropping");
  add(await dropped(event.dataTransfer));
});
byId("export").onclick = () => openExport(null, refresh);
byId("record").onclick = () => openRecorder(settings.skeleton, addRecording);
byId("trackers").onclick = editTrackers;
byId("skeletons").onclick = () => editSkeleton(settings.skeleton);

await refresh();
findLeftovers(drawWork);
sendLeftovers(refresh);
