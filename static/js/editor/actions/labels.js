/** Edits of points. */

import { toast } from "../../common/dialog.js";
import { count, frameSpan } from "../../common/format.js";
import { called, everyJoint, joints, pairs, parents } from "../state/body.js";
import { centre, intoPicture } from "../state/camera.js";
import {
  ABSENT, OCCLUDED, VISIBLE, activeJoint, currentPose, holdPose, isHeld, isHuman, missingJoints, previews, revisionAt,
} from "../state/poses.js";
import { save } from "../state/saving.js";
import { changed } from "../state/signals.js";
import { chosenPerson, setView, view } from "../state/view.js";
import { undoable } from "./history.js";

/** @import {Point, Preview} from "../state/poses.js" */
/** @import {Span} from "../../common/types.js" */
/** @typedef {[joint: number, point: Point][]} Points */

/** Points that follow a pointer or a held key. They are saved when it lets go. */
let draft = /** @type {{preview: Preview, base: number} | null} */ (null);

/** @param {{x: number, y: number}} place @param {number} state @returns {Point} */
export function placed({ x, y }, state) {
  return { x: Math.round(x * 100) / 100, y: Math.round(y * 100) / 100, state, score: 1, source: "placed" };
}

/** @param {Points} points @returns {Preview} */
function previewOf(points) {
  holdPose();
  const byId = Object.fromEntries(points.map(([joint, point]) => [joints[joint].id, point]));
  return { person: view.person, frame: view.frame, points: byId };
}

/** @param {Preview} preview @param {number} base */
function saveLabel(preview, base) {
  const points = Object.entries(preview.points).map(([id, { x, y, state, source }]) =>
    ({ joint: Number(id), state, origin: source, ...(state ? { x, y } : {}) }));
  for (const point of Object.values(preview.points)) if (!isHuman(point)) point.source = "accepted";
  save({ type: "label", person: preview.person, frame: preview.frame, points }, preview, base);
}

/** @param {Points} points */
const setPoints = (points) => saveLabel(previewOf(points), revisionAt(view.frame));

/** @param {Points} points */
export function draftPoints(points) {
  if (draft && (draft.preview.person !== view.person || draft.preview.frame !== view.frame)) saveDraft();
  if (draft) Object.assign(draft.preview.points, previewOf(points).points);
  draft ??= { preview: previewOf(points), base: revisionAt(view.frame) };
  previews.add(draft.preview);
  changed("poses");
}

export function saveDraft() {
  const done = draft;
  draft = null;
  if (done) saveLabel(done.preview, done.base);
}

export function dropDraft() {
  if (draft) previews.delete(draft.preview);
  draft = null;
  changed("poses");
}

/** @param {number} joint @param {{x: number, y: number}} place @param {boolean} occluded */
export function place(joint, place, occluded) {
  setPoints([[joint, placed(intoPicture(place), occluded || view.placeOccluded ? OCCLUDED : VISIBLE)]]);
  setView({ joint: null, placeOccluded: false });
}

/** Freeze the machine's points on this frame as they are shown. */
export function confirmFrame() {
  const pose = currentPose();
  const open = everyJoint.filter((joint) => !isHuman(pose[joint]));
  if (!open.length || !pose.some((point) => point.state)) return;
  const missing = missingJoints(pose).length;
  if (missing) toast(`${count(missing, "joint")} on frame ${view.frame} had no place: marked out of frame.`);
  setPoints(open.map((joint) => [joint, { ...pose[joint], score: 1 }]));
}

/** Move the active joint, or the pose. A joint with no place starts beside its neighbour. */
export function nudge(dx = 0, dy = 0, wholePose = false, held = false) {
  const [pose, active] = [currentPose(), activeJoint()];
  const moved = wholePose ? everyJoint.filter((joint) => pose[joint].state) : [active ?? []].flat();
  if (!moved.length) return;
  if (!wholePose) setView({ joint: active, placeOccluded: false });
  draftPoints(moved.map((joint) => {
    const { x, y } = [pose[joint], pose[parents[joint]]].find((point) => point?.state) ?? centre();
    const target = { x: x + dx, y: y + dy };
    return [joint, placed(wholePose ? target : intoPicture(target), pose[joint].state || VISIBLE)];
  }));
  if (!held) saveDraft();
}

/** @param {number} state */
export function setState(state, joint = activeJoint()) {
  if (joint === null) return;
  const pose = currentPose();
  if (state === ABSENT) {
    const prompted = missingJoints(pose).includes(joint);
    setPoints([[joint, placed({ x: 0, y: 0 }, ABSENT)]]);
    setView({ joint: prompted ? null : joint, placeOccluded: false });
  } else if (pose[joint].state) {
    setPoints([[joint, placed(pose[joint], state)]]);
  } else {
    setView({ placeOccluded: state === OCCLUDED });
  }
}

export function toggleOccluded(joint = activeJoint()) {
  if (joint === null) return;
  const { state } = currentPose()[joint];
  setState((state ? state === OCCLUDED : view.placeOccluded) ? VISIBLE : OCCLUDED, joint);
}

export function toggleOutside() {
  const point = view.joint === null ? null : currentPose()[view.joint];
  if (point && !point.state && isHuman(point)) clear(here(), view.joint);
  else setState(ABSENT);
}

/** @returns {Span} */
export const here = () => [view.frame, view.frame];

/** The part of an operation that says where it applies. @param {Span} frames @param {number | null} joint */
export function scope([first, last], joint = null) {
  return { person: view.person, first, last, joints: joint === null ? null : [joints[joint].id] };
}

/** On this frame, swap the sides of the pairs that those joints are in. @param {(number | null)[]} among */
export function swapHere(among) {
  const pose = currentPose();
  const swapped = pairs.filter((pair) => pair.some((joint) => among.includes(joint)));
  const moved = swapped.flat();
  if (!moved.some((one) => pose[one].state)) return;
  // Points that are sent as they are shown cannot say "not placed yet".
  if (moved.some((one) => pose[one].source === "none")) {
    return save({ type: "swap", ...scope(here()), joints: moved.map((one) => joints[one].id) });
  }
  /** @type {Points} */
  const points = swapped.flatMap(([a, b]) => [[a, b], [b, a]])
    .map(([to, from]) => [to, placed(pose[from], pose[from].state)]);
  setPoints(points);
}

/** @param {Span} frames */
export function swapRange(frames) {
  undoable(`Swapped left and right on ${frameSpan(...frames)}.`, { type: "swap", ...scope(frames) });
}

/** Hand points back to the machine. @param {Span} frames @param {number | null} joint */
export function clear(frames, joint = null) {
  const operation = { type: "clear", ...scope(frames, joint) };
  if (joint !== null) save(operation);
  else undoable(`Removed ${called(chosenPerson())}'s labels on ${frameSpan(...frames)}.`, operation);
}

export const clearJoint = () => clear(here(), activeJoint());

/** @param {Span} frames */
export function acceptRange(frames) {
  if (isHeld() && frames[0] <= view.frame && view.frame <= frames[1]) confirmFrame(); // as shown, not as stored
  undoable(`Accepted ${frameSpan(...frames)}.`, { type: "accept", ...scope(frames) });
}
