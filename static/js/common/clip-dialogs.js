/** The dialogs that change a clip's settings. Each passes a `set_clip` operation to `save`. */

import { framePath, get } from "./api.js";
import { openDialog } from "./dialog.js";
import { captioned, field, h, patch, select, withValue } from "./dom.js";
import { clamp, clock, count, spoken } from "./format.js";

/** @import {Clip, Project, Span} from "./types.js" */
/** @typedef {(operation: Record<string, unknown>) => unknown} Save */

/** @param {Clip} clip @param {Save} save */
export function openClipSettings(clip, save) {
  const name = h("input", { value: clip.name, required: true, maxlength: 255, pattern: ".*\\S.*" });
  const stride = h("input", { type: "number", value: clip.stride, required: true, min: 1, max: 1000 });
  const submit = () => save({
    type: "set_clip",
    name: name.value === clip.name ? null : name.value,
    stride: stride.valueAsNumber === clip.stride ? null : stride.valueAsNumber,
  });
  const body = [field("Name", name), field("Stride: label every Nth frame", stride)];
  return openDialog({ title: "Clip settings", body, action: "Save", submit });
}

/** @param {Clip} clip @param {Save} save @param {string} [proposed] */
export async function openSkeletonSwitch(clip, save, proposed = clip.skeleton) {
  const { skeletons } = /** @type {Project} */ (await get("/project", { limit: 0 }));
  const jointsOf = (/** @type {string} */ wanted) =>
    skeletons.find(({ name }) => name === wanted)?.joints.map(({ name }) => spoken(name)) ?? [];
  const effect = h("p", { class: "muted", role: "status" });
  const explain = (/** @type {string} */ name) => {
    const [old, fresh] = [jointsOf(clip.skeleton), jointsOf(name)];
    const lost = old.filter((joint) => !fresh.includes(joint));
    const added = fresh.filter((joint) => !old.includes(joint)).length;
    patch(effect,
      `Joints match by name: ${old.length - lost.length} of ${old.length} keep their labels.`,
      lost.length > 0 && ` Those of ${lost.join(", ")} are put aside, and return if you switch back.`,
      added > 0 && clip.reviewed > 0 && ` Reviewed frames open again, for ${count(added, "new joint")}.`);
  };
  const choice = select(captioned(skeletons.map(({ name }) => name)), proposed, explain);
  explain(proposed);
  const submit = () => save({ type: "set_clip", skeleton: choice.value });
  const body = [field("Skeleton", choice), effect];
  return openDialog({ title: `Switch the skeleton of ${clip.name}`, body, action: "Switch", submit });
}

/** @param {Clip} clip @param {Save} save @param {Span} [proposed] */
export function openTrim(clip, save, proposed = clip.trim) {
  const trim = [...proposed];
  const body = h("div", { class: "stack" });
  const end = (/** @type {string} */ label, /** @type {number} */ side) => {
    const set = withValue((value) => {
      trim[side] = clamp(Math.round(Number(value)), 0, clip.frames - 1);
      trim[1 - side] = (side ? Math.min : Math.max)(...trim);
      draw();
    });
    const limits = { min: 0, max: clip.frames - 1, value: trim[side] };
    return h("div", { class: "stack" },
      h("img", { src: `/api${framePath(clip, trim[side], 640)}`, alt: `Frame ${trim[side]}` }),
      h("input", { type: "range", "aria-label": `${label}, slider`, ...limits, oninput: set }),
      h("label", { class: "row" }, label, h("input", { type: "number", ...limits, onchange: set })));
  };
  const draw = () => {
    const frames = trim[1] + 1 - trim[0];
    patch(body,
      h("div", { class: "trim" }, end("First frame", 0), end("Last frame", 1)),
      h("p", { class: "muted" },
        `${count(frames, "frame")} (${clock(frames / clip.fps)}) will be tracked, labelled and exported. `,
        "Frames keep their numbers, and labels outside come back when you widen the range."));
  };
  draw();
  const submit = () => save({ type: "set_clip", trim });
  return openDialog({ title: `Trim ${clip.name}`, body, action: "Trim", submit, wide: true });
}
