/** Mouse, pen and touch on the stage. */

import { byId } from "../../common/dom.js";
import { draftPoints, dropDraft, place, placed, saveDraft, toggleOccluded } from "../actions/labels.js";
import { goTo } from "../actions/navigation.js";
import { pick } from "../actions/people.js";
import { pause } from "../actions/playback.js";
import { beyond, bones, everyJoint, parents } from "../state/body.js";
import { distance, intoPicture, pan, paneWidth, toPicture, toScreen, zoom } from "../state/camera.js";
import { clip } from "../state/clip.js";
import { currentPose, layerAt, poseAt, poseJustBefore, promptedJoint } from "../state/poses.js";
import { expectEdit } from "../state/saving.js";
import { canEdit, gesture, isPicking, options, setGesture, setOptions, setView, view } from "../state/view.js";

/** @import {Place} from "../state/camera.js" */
/** @import {Point} from "../state/poses.js" */
/** @typedef {{person: number, joint: number, limb: number[] | null, distance: number, was?: Point}} Hit */
/** @typedef {{move?: (to: Place, from: Place) => void, end?: () => void, click?: () => void, slack?: number}} Drag */

/** In CSS pixels: how near is on a joint, and how far is more than a click. */
const REACH = { fine: 11, touch: 24 };
const SLACK = { mouse: 2, other: 5, placing: 10 };
const BONE_SHARE = 0.45;

const stage = byId("stage");
/** @type {Map<number, Place>} */
const pointers = new Map();
/** @type {(Drag & {start: Place, pane: number, moved: boolean, person: number, frame: number}) | null} */
let drag = null;

/** @param {MouseEvent} event */
const paneOf = (event) => Math.floor((event.clientX - stage.getBoundingClientRect().left) / paneWidth());

/** @param {MouseEvent} event */
function position(event, pane = drag?.pane ?? paneOf(event)) {
  const { left, top } = stage.getBoundingClientRect();
  return { x: event.clientX - left - pane * paneWidth(), y: event.clientY - top };
}

/** @param {Place} at @param {Place} a @param {Place} b */
function distanceToBone(at, a, b) {
  const along = ((at.x - a.x) * (b.x - a.x) + (at.y - a.y) * (b.y - a.y)) / distance(a, b) ** 2;
  const foot = { x: a.x + along * (b.x - a.x), y: a.y + along * (b.y - a.y) };
  return along > 0 && along < 1 ? distance(at, foot) : Infinity;
}

/**
 * What is under the pointer. Joints come before bones, and the chosen person and joint before others.
 * @param {PointerEvent} event
 */
function hit(event) {
  if (view.hidden) return undefined;
  const [at, reach] = [position(event), event.pointerType === "touch" ? REACH.touch : REACH.fine];
  const shown = (/** @type {number} */ person) => view.compare === "split"
    ? (layerAt(person, paneOf(event) ? "corrected" : "tracked")?.pose ?? [])
    : poseAt(person, view.frame);
  /** @type {Hit[]} */
  const hits = clip.people.flatMap(({ id: person }) => {
    const places = shown(person).map((point) => (point.state ? toScreen(point) : { x: NaN, y: NaN }));
    const onJoints = places.map((spot, joint) => ({ person, joint, limb: null, distance: distance(at, spot) }));
    const onBones = (places.length ? bones : []).map(([a, b]) => {
      const [near, far] = parents[a] === b ? [b, a] : [a, b];
      const apart = distanceToBone(at, places[a], places[b]) / BONE_SHARE;
      return { person, joint: far, limb: [near, ...beyond(far)], distance: apart };
    });
    return [...onJoints, ...onBones];
  });
  for (const [joint, was] of (view.compare === "split" ? [] : poseJustBefore()).entries()) {
    hits.push({ person: view.person, joint, limb: null, distance: distance(at, toScreen(was)), was });
  }
  const rank = (/** @type {Hit} */ { person, joint, limb, distance: apart }) =>
    apart + (limb ? 4 * reach : 0) + (person === view.person ? 0 : 2 * reach) - (joint === view.joint ? 2 : 0);
  return hits.filter((one) => one.distance <= reach).sort((a, b) => rank(a) - rank(b))[0];
}

/** @param {number[]} moved @param {Place} start @returns {Drag} */
function movingJoints(moved, start, pose = currentPose()) {
  const from = toPicture(start);
  const present = moved.filter((joint) => pose[joint].state);
  expectEdit();
  const move = (/** @type {Place} */ at) => {
    const to = toPicture(at);
    if (!present.length) return;
    if (moved.length === 1) setGesture({ held: moved[0] });
    draftPoints(present.map((joint) => {
      const target = { x: pose[joint].x + to.x - from.x, y: pose[joint].y + to.y - from.y };
      return [joint, placed(moved.length === 1 ? intoPicture(target) : target, pose[joint].state)];
    }));
  };
  return { move, end: saveDraft };
}

/** The nearest joint jumps to the pointer, and follows it from there. @param {Place} spot @returns {Drag} */
function pulling(spot) {
  const pose = currentPose();
  const [joint] = everyJoint.filter((one) => pose[one].state)
    .sort((a, b) => distance(pose[a], spot) - distance(pose[b], spot));
  if (joint === undefined) return panning;
  setView({ joint });
  draftPoints([[joint, placed(intoPicture(spot), pose[joint].state)]]);
  return { ...movingJoints([joint], toScreen(intoPicture(spot))), click: saveDraft };
}

/** @param {Place} start @returns {Drag} */
function picking(start) {
  const from = intoPicture(toPicture(start));
  let to = from;
  const end = () =>
    pick([Math.min(from.x, to.x), Math.min(from.y, to.y), Math.abs(to.x - from.x), Math.abs(to.y - from.y)]);
  return { move: (at) => setGesture({ box: [from, (to = intoPicture(toPicture(at)))] }), end, click: end };
}

/** @type {Drag} */
const panning = {
  move(to, from) {
    if (options.follow) setOptions({ follow: false });
    pan(to.x - from.x, to.y - from.y);
  },
};

/** @param {PointerEvent} event @param {Place} at @returns {Drag} */
function dragFor(event, at) {
  if (event.button === 1 || view.frame < 0) return panning;
  if (isPicking()) return picking(at);
  const [target, prompted, spot] = [hit(event), promptedJoint(), toPicture(at)];
  const onPicture = distance(spot, intoPicture(spot)) < 1;
  if ((event.ctrlKey || event.metaKey) && canEdit() && prompted === null) return pulling(spot);
  // While a joint is asked for, a click places it, even beside another: eyes and ears are close together.
  const placing = prompted !== null && { click: () => onPicture && place(prompted, spot, event.shiftKey) };
  if (!target || (placing && target.person !== view.person)) {
    const mode = canEdit() && (event.altKey || view.tool === "move") ? movingJoints(everyJoint, at) : panning;
    // A hand that hurries from joint to joint slips, and a click taken for a pan would shift all names after it.
    return { ...mode, click: () => setView({ joint: null }), ...(placing && { ...placing, slack: SLACK.placing }) };
  }
  const choose = () => setView({ person: target.person, joint: target.limb ? null : target.joint });
  if (!placing) choose();
  if (!canEdit()) return panning;
  const limb = target.limb ?? (event.shiftKey ? beyond(target.joint) : [target.joint]);
  const aimedAt = currentPose().map((point, joint) => (joint === target.joint && target.was) || point);
  const moving = movingJoints(event.altKey || view.tool === "move" ? everyJoint : limb, at, aimedAt);
  return { ...moving, end: () => [choose(), saveDraft()], ...placing };
}

/** @param {PointerEvent} event */
function onDown(event) {
  if (!(event.target instanceof HTMLCanvasElement)) return;
  if (event.button === 2) {
    const target = hit(event);
    if (target?.person === view.person && !target.limb && canEdit() && !drag) toggleOccluded(target.joint);
    return;
  }
  saveDraft();
  pause();
  if (view.frame >= 0 && view.wanted !== view.frame) goTo(view.frame); // the frame must not change under the hand
  const start = position(event);
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, start);
  if (pointers.size > 1) cancelGesture();
  else drag = { ...dragFor(event, start), start, pane: paneOf(event), moved: false, ...shownPose() };
}

const shownPose = () => ({ person: view.person, frame: view.frame });

/** The queue or an undo can lead elsewhere in the middle of a drag, which must not go on there. */
function leaveDragBehind() {
  if (!drag || (drag.person === view.person && drag.frame === view.frame)) return;
  letGo();
  saveDraft();
}

/** @param {PointerEvent} event */
function onMove(event) {
  leaveDragBehind();
  const [at, before] = [position(event), pointers.get(event.pointerId)];
  if (!before) return hover(event);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (other) {
    const middle = { x: (at.x + other.x) / 2, y: (at.y + other.y) / 2 };
    zoom(distance(at, other) / Math.max(1, distance(before, other)), middle);
    pan((at.x - before.x) / 2, (at.y - before.y) / 2);
  } else if (drag) {
    const slack = drag.slack ?? (event.pointerType === "mouse" && !drag.click ? SLACK.mouse : SLACK.other);
    drag.moved ||= distance(at, drag.start) > slack;
    if (!drag.moved) return;
    drag.move?.(at, before);
  }
  pointers.set(event.pointerId, at);
}

/** @param {PointerEvent} event */
function hover(event) {
  const target = view.frame < 0 ? undefined : hit(event);
  const joint = target?.person === view.person && !target.limb ? target.joint : null;
  const aiming = isPicking() || promptedJoint() !== null;
  stage.style.cursor = aiming || joint !== null ? "crosshair" : target || view.tool === "move" ? "move" : "grab";
  if (joint !== gesture.hover) setGesture({ hover: joint });
}

export const isDragging = () => drag !== null;

function letGo() {
  const ended = drag;
  drag = null;
  if (ended) setGesture({ held: null, box: null });
  return ended;
}

/** Finish a drag where it is now. */
export function endGesture() {
  const ended = letGo();
  if (ended?.moved) ended.end?.();
}

/** Take a drag back. Returns whether there was one. */
export function cancelGesture() {
  if (!letGo()) return false;
  dropDraft();
  return true;
}

/** Wheel movement in pixels. @param {WheelEvent} event @param {number} delta */
export const wheelPixels = (event, delta) => delta * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33);

export function listenToPointer() {
  stage.addEventListener("pointerdown", onDown);
  stage.addEventListener("pointermove", onMove);
  stage.addEventListener("pointerup", (event) => {
    if (!pointers.delete(event.pointerId)) return;
    leaveDragBehind();
    if (drag && !drag.moved) drag.click?.();
    endGesture();
  });
  stage.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId) && cancelGesture());
  stage.addEventListener("pointerleave", () => setGesture({ hover: null }));
  stage.addEventListener("contextmenu", (event) => event.preventDefault());
  stage.addEventListener("wheel", (event) => {
    event.preventDefault();
    // A pinch on a touchpad comes as a fine wheel with Ctrl.
    zoom(Math.exp(-wheelPixels(event, event.deltaY) * (event.ctrlKey ? 0.008 : 0.002)), position(event));
  }, { passive: false });
}
