/** The export dialog. */

import { me } from "./account.js";
import { latestOnly, post } from "./api.js";
import { LISTED, checklist } from "./checklist.js";
import { openDialog, toast } from "./dialog.js";
import { button, captioned, checkbox, download, field, h, patch, select, withValue } from "./dom.js";
import { count } from "./format.js";
import { finished } from "./jobs.js";

/** @typedef {"human" | "reviewed" | "all"} Which */
/** @typedef {{id: number, name: string} & Record<Which, number>} Counted */
/**
 * @typedef {{formats: Record<string, string>, skeletons: string[], clips: Counted[], found: number,
 *   totals: Record<Which | "clips", number>, approved_clips: number}} Choices
 */

/** @type {[Which, string][]} */
const WHICH = [
  ["human", "Fixed by hand"],
  ["reviewed", "Reviewed, whether fixed or accepted"],
  ["all", "Everything, the machine's poses too"],
];
const SPLITS = captioned(["", "80,20", "90,10", "80,10,10", "70,15,15", "60,20,20"],
  (shares) => shares.replaceAll(",", " / ") || "None");

/** All clips but some, or only some, so that it need not know every clip. */
class Selection {
  /** @type {Map<number, Counted>} */
  exceptions = new Map();

  /** @param {boolean} all */
  constructor(all) {
    this.all = all;
  }

  has = (/** @type {Counted} */ clip) => this.all !== this.exceptions.has(clip.id);
  toggle = (/** @type {Counted} */ clip) => this.exceptions.delete(clip.id) || this.exceptions.set(clip.id, clip);
  request = () => ({ [this.all ? "without" : "clips"]: [...this.exceptions.keys()] });

  /** @param {Choices["totals"]} totals @param {Which | "clips"} what */
  sum(totals, what) {
    const own = [...this.exceptions.values()].reduce((sum, clip) => sum + (what === "clips" ? 1 : clip[what]), 0);
    return this.all ? totals[what] - own : own;
  }
}

/**
 * Export a clip, or any of the project's, and download the result.
 * @param {import("./types.js").Clip | null} clip @param {() => unknown} onStart called when there is a job to show
 */
export async function openExport(clip, onStart) {
  const frames = /** @type {Which} */ ("reviewed");
  const wanted = { format: "coco", frames, images: true, skeleton: "", split: "", seed: 0 };
  const scope = { limit: LISTED, search: "", approved: false, ...(clip && { clip: clip.id }) };
  const body = h("div", { class: "stack" });
  let chosen = new Selection(true);
  /** @type {Choices} */
  let choices;

  const ask = latestOnly("/exports/choices", (answer) => [(choices = answer), draw()]);
  const sum = (/** @type {Which | "clips"} */ what) => chosen.sum(choices.totals, what);
  const set = (/** @type {Partial<typeof wanted>} */ change) => [Object.assign(wanted, change), draw()];
  const choose = (/** @type {boolean} */ all) => () => [(chosen = new Selection(all)), draw()];
  const limitToApproved = (/** @type {boolean} */ approved) => {
    chosen = new Selection(true);
    return ask(Object.assign(scope, { approved }));
  };
  const whichRow = (/** @type {[Which, string]} */ [frames, caption]) => h("label", { class: "row" },
    checkbox(wanted.frames === frames, () => set({ frames }), { type: "radio", name: "frames" }),
    h("span", { class: "spacer" }, caption),
    h("span", { class: "muted" }, count(sum(frames), "pose")));
  const targets = () => captioned(["", ...choices.skeletons], (name) => (name ? `Mapped to ${name}` : "As labelled"));
  const settings = () => h("div", { class: "stack" },
    h("div", { class: "columns" },
      field("Format", select(Object.entries(choices.formats), wanted.format, (format) => set({ format }))),
      field("Joints", select(targets(), wanted.skeleton, (skeleton) => set({ skeleton })))),
    h("div", { class: "stack", role: "radiogroup", "aria-label": "What counts" },
      h("h3", {}, "What counts"), WHICH.map(whichRow)),
    several() && h("div", { class: "columns" },
      field("Split by clip (train / val / test)", select(SPLITS, wanted.split, (split) => set({ split }))),
      field("Seed", h("input", {
        type: "number", min: 0, required: true, value: wanted.seed, disabled: !wanted.split,
        onchange: withValue((seed) => set({ seed: Number(seed) })),
      }))),
    h("label", { class: "row" },
      checkbox(wanted.images, (images) => set({ images }), { disabled: wanted.format === "mp4" }),
      "Include the frames as JPEG files"));
  const clipList = () => h("div", { class: "stack" },
    h("div", { class: "row" },
      h("h3", { class: "spacer" }, count(sum("clips"), "clip")),
      me.name && h("label", { class: "row" },
        checkbox(scope.approved, limitToApproved), `Only approved clips (${choices.approved_clips})`)),
    checklist({
      ...choices,
      search: (search) => ask(Object.assign(scope, { search })),
      actions: [button("All", choose(true)), button("None", choose(false))],
      isChosen: chosen.has,
      toggle: (one) => [chosen.toggle(one), draw()],
      note: (one) => count(one[wanted.frames], "pose"),
    }));
  const several = () => choices.totals.clips > 1 || scope.approved;
  /** @type {() => void} */
  const draw = () => patch(body, several() ? h("div", { class: "columns top" }, settings(), clipList()) : settings());

  const submit = async () => {
    if (!sum(wanted.frames)) {
      throw new Error(sum("all") ? "No pose counts yet. Review some, or choose Everything." : "There is no pose.");
    }
    const job = await post("/exports", {
      ...wanted,
      ...(clip ? { clips: [clip.id] } : { ...chosen.request(), approved: scope.approved }),
      skeleton: wanted.skeleton || null,
      split: wanted.split ? wanted.split.split(",").map(Number) : null,
    });
    onStart();
    downloadWhenDone(job);
  };
  await ask(scope);
  await openDialog({ title: `Export ${clip?.name ?? "a data set"}`, body, action: "Export", submit, wide: several() });
}

/** @param {import("./types.js").Job} job */
async function downloadWhenDone(job) {
  const { status, result } = await finished(job);
  if (status !== "done") return;
  download(`/api/exports/${job.id}.zip`);
  const notes = result?.notes ?? [];
  if (notes.length) toast(notes.slice(0, 3).join(" ") + (notes.length > 3 ? " More is in the manifest." : ""));
}
