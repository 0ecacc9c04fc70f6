/** The export dialog. */

import { get, post } from "./api.js";
import { openDialog, toast } from "./dialog.js";
import { field, h, patch, select, withValue } from "./dom.js";
import { count } from "./format.js";
import { finished } from "./jobs.js";

/** @typedef {"human" | "reviewed" | "all"} Which */
/** @typedef {{id: number, name: string} & Record<Which, number>} Counted */

/** @type {[Which, string][]} */
const WHICH = [
  ["human", "Fixed by hand"],
  ["reviewed", "Reviewed, whether fixed or accepted"],
  ["all", "Everything, the machine's poses too"],
];
const SPLITS = ["", "80,20", "90,10", "80,10,10", "70,15,15", "60,20,20"];

/** @param {string[]} values @param {(value: string) => string} caption @returns {[string, string][]} */
export const captioned = (values, caption) => values.map((value) => [value, caption(value)]);

/** @param {string} type @param {boolean} checked @param {(on: boolean) => unknown} take @param {object} [more] */
const tick = (type, checked, take, more) =>
  h("input", { type, checked, onchange: (/** @type {any} */ event) => take(event.target.checked), ...more });

/**
 * Export a clip, or any of the project's, and download the result.
 * @param {import("./types.js").Clip | null} clip @param {() => unknown} onStart called when there is a job to show
 */
export async function openExport(clip, onStart) {
  /** @type {{formats: Record<string, string>, skeletons: string[], clips: Counted[]}} */
  const { formats, skeletons, clips } = await get("/exports/choices", clip ? { clip: clip.id } : {});
  const chosen = new Set(clips);
  const poses = (/** @type {Which} */ which) => [...chosen].reduce((sum, one) => sum + one[which], 0);
  const frames = /** @type {Which} */ ("reviewed");
  const wanted = { format: "coco", frames, images: true, skeleton: "", split: "", seed: 0 };
  const splits = captioned(SPLITS, (shares) => shares.replaceAll(",", " / ") || "None");
  const targets = captioned(["", ...skeletons], (name) => (name ? `Mapped to ${name}` : "As labelled"));
  const body = h("div", { class: "stack" });

  const set = (/** @type {Partial<typeof wanted>} */ change) => {
    Object.assign(wanted, change);
    draw();
  };
  const clipRow = (/** @type {Counted} */ one) => h("label", { class: "row" },
    tick("checkbox", chosen.has(one), (on) => {
      chosen[on ? "add" : "delete"](one);
      draw();
    }),
    h("span", { class: "cut spacer" }, one.name),
    h("span", { class: "muted" }, count(one[wanted.frames], "pose")));
  const whichRow = (/** @type {[Which, string]} */ [frames, caption]) => h("label", { class: "row" },
    tick("radio", wanted.frames === frames, () => set({ frames }), { name: "frames" }),
    h("span", { class: "spacer" }, caption),
    h("span", { class: "muted" }, count(poses(frames), "pose")));
  const splitRow = () => h("div", { class: "columns" },
    field("Split by clip (train / val / test)", select(splits, wanted.split, (split) => set({ split }))),
    field("Seed", h("input", {
      type: "number", min: 0, required: true, value: wanted.seed, disabled: !wanted.split,
      onchange: withValue((seed) => set({ seed: Number(seed) })),
    })));
  const draw = () => patch(body,
    h("div", { class: "columns" },
      field("Format", select(Object.entries(formats), wanted.format, (format) => set({ format }))),
      field("Joints", select(targets, wanted.skeleton, (skeleton) => set({ skeleton })))),
    h("div", { class: "stack", role: "radiogroup", "aria-label": "What counts" },
      h("h3", {}, "What counts"), WHICH.map(whichRow)),
    clips.length > 1 && [h("h3", {}, "Clips"), h("div", { class: "stack choices" }, clips.map(clipRow)), splitRow()],
    h("label", { class: "row" },
      tick("checkbox", wanted.images, (images) => set({ images }), { disabled: wanted.format === "mp4" }),
      "Include the frames as JPEG files"));

  const submit = async () => {
    if (!poses(wanted.frames)) throw new Error("These choices hold no pose.");
    const job = await post("/exports", {
      ...wanted,
      clips: [...chosen].map((one) => one.id),
      skeleton: wanted.skeleton || null,
      split: wanted.split ? wanted.split.split(",").map(Number) : null,
    });
    onStart();
    finished(job).then(({ status, result }) => {
      if (status !== "done") return;
      h("a", { href: `/api/exports/${job.id}.zip`, download: "" }).click();
      const notes = result?.notes ?? [];
      if (notes.length) toast(notes.slice(0, 3).join(" ") + (notes.length > 3 ? " More is in the manifest." : ""));
    });
  };
  draw();
  await openDialog({ title: `Export ${clip?.name ?? "a data set"}`, body, action: "Export", submit });
}
