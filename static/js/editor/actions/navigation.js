/** Moving through the clip. A frame goes on screen only when both its picture and its poses are here. */

import { get } from "../../common/api.js";
import { toast } from "../../common/dialog.js";
import { clamp } from "../../common/format.js";
import { remember } from "../../common/preferences.js";
import { order } from "../state/body.js";
import { bounds, centre, isInSight, isZoomedIn, lookAt, scale, zoom, zoomTo } from "../state/camera.js";
import { Mark, clip, clipPath, rows } from "../state/clip.js";
import { onPicture, pictureOf, wantPictures } from "../state/pictures.js";
import { activeJoint, currentPose, hasPoses, loadPoses, onPoses, releasePose } from "../state/poses.js";
import { expectEdit } from "../state/saving.js";
import { afterPaint, changed } from "../state/signals.js";
import { reveal } from "../state/timeline.js";
import { absence, gesture, options, setOptions, setView, view } from "../state/view.js";

const STEPS_AHEAD = [1, 2, 3, 4, 5, -1];
const PAUSE_MILLISECONDS = 200;
const LONGEST_SPAN_STRIDES = 2;
/** How far the camera catches up with the person in one frame of playback. */
const FOLLOW_EASE = 0.2;

let timer = 0;
/** The frame that the editor itself leads to, where the person must not be left out of sight. */
let ledTo = -1;

/** @param {number} frame */
export const isReady = (frame) => Boolean(pictureOf(frame)) && hasPoses(frame);

/** Put a frame that is ready on screen. @param {number} frame */
export function show(frame) {
  const first = view.frame < 0;
  view.frame = frame;
  if (view.anew) setView({ anew: false });
  gesture.hover = null;
  releasePose();
  changed("frame");
  if (options.follow && first) zoomTo(currentPose());
  else if (options.follow) follow(view.playing ? FOLLOW_EASE : 1);
  else if (frame === ledTo) bringIntoSight();
  ledTo = -1;
}

const bringIntoSight = () => isInSight(currentPose()) || follow(1);

/** @param {number} frame */
export function leadTo(frame) {
  ledTo = frame;
  goTo(frame);
  if (view.frame === frame) bringIntoSight();
}

/** @param {number} share */
function follow(share) {
  const [person, now] = [bounds(currentPose()), centre()];
  if (person) lookAt({ x: now.x + share * (person.x - now.x), y: now.y + share * (person.y - now.y) });
}

function showWanted() {
  if (!view.playing && view.frame !== view.wanted && isReady(view.wanted)) show(view.wanted);
}

/** @param {number} target */
export function goTo(target) {
  const frame = clamp(Math.round(target) || 0, 0, clip.frames - 1);
  const step = frame - view.wanted;
  if (view.playing) setView({ playing: false });
  view.wanted = frame;
  changed("frame");
  reveal(frame);
  loadPoses(frame);
  wantPictures([frame]);
  showWanted();
  if (Math.abs(step) === 1) afterPaint(() => view.wanted === frame && !view.playing && readAhead(frame, step));
  clearTimeout(timer);
  timer = setTimeout(prepare, PAUSE_MILLISECONDS);
}

/** @param {number} frame @param {number} step */
function readAhead(frame, step) {
  wantPictures([frame, ...STEPS_AHEAD.map((ahead) => frame + ahead * step)]);
  loadPoses(frame + 16 * step);
}

/** While the user looks at a frame, fetch where they may go next. */
function prepare() {
  if (view.playing) return;
  const next = nextStop(1) ?? view.wanted;
  const frames = [view.wanted, view.wanted + 1, view.wanted - 1, next];
  wantPictures(frames);
  frames.forEach(loadPoses);
  timer = setTimeout(notePlace, 2 * PAUSE_MILLISECONDS);
}

/** Keep the address true for a reload. It costs the browser more than a step does, so it waits for a longer pause. */
function notePlace() {
  remember("place", { media: clip.media, person: view.person });
  history.replaceState(null, "", `?frame=${view.wanted}${view.person ? `&person=${view.person}` : ""}`);
}

/** The next frame to label: every `stride`th of the kept frames, and the last. @param {number} direction */
export function nextStop(direction, from = view.wanted) {
  const [first, last] = clip.trim;
  const strides = (from - first) / clip.stride;
  const stop = first + clip.stride * (direction > 0 ? Math.floor(strides) + 1 : Math.ceil(strides) - 1);
  const frame = clamp(stop, first, last);
  return (frame - from) * direction > 0 ? frame : null;
}

/**
 * The chosen person's next frame with human labels. Of a run of accepted frames, only the ends count.
 * @param {number} direction
 */
export function nextKeyframe(direction, from = view.wanted) {
  const marks = rows.get(view.person)?.marks ?? [];
  for (let frame = from + direction; frame >= 0 && frame < marks.length; frame += direction) {
    const inRun = [frame - 1, frame, frame + 1].every((near) => marks[near] === Mark.ACCEPTED);
    if (marks[frame] >= Mark.PARTLY_HUMAN && !inRun) return frame;
  }
  return null;
}

/** @param {number | null} frame */
export const goToIfAny = (frame) => frame !== null && goTo(frame);

/** @param {number} person an id */
export function choosePerson(person) {
  if (!rows.has(person)) return;
  setView({ person });
  if (options.follow) follow(1);
  clearTimeout(timer);
  timer = setTimeout(prepare, PAUSE_MILLISECONDS);
}

/** @param {number} direction */
export function stepJoint(direction) {
  const active = activeJoint();
  const place = active === null ? Math.min(direction, 0) : order.indexOf(active) + direction;
  setView({ joint: order.at(place % order.length) });
  expectEdit();
}

/** Move one end of the range to this frame. @param {0 | 1} end */
export function markRange(end) {
  const other = view.range?.[1 - end] ?? view.wanted;
  setView({ range: end ? [Math.min(other, view.wanted), view.wanted] : [view.wanted, Math.max(other, view.wanted)] });
}

/**
 * The marked range, or else from the keyframe before this frame to the one after it. A stop of the walk stands in for
 * a keyframe that is far away, so that one key never accepts much more than the user has seen.
 * @returns {import("../../common/types.js").Span}
 */
export function span() {
  const end = (/** @type {number} */ direction, /** @type {number} */ from) => {
    const keyframe = nextKeyframe(direction, from);
    const near = keyframe !== null && Math.abs(keyframe - from) <= LONGEST_SPAN_STRIDES * clip.stride;
    return near ? keyframe : (nextStop(direction, from) ?? view.wanted);
  };
  return view.range ?? [end(-1, view.wanted + 1), end(1, view.wanted)];
}

/** The first keyframe that a person still lacks. @param {import("../state/clip.js").Person} person */
export function firstOpenStop(person) {
  const marks = rows.get(person.id)?.marks ?? [];
  /** @type {number | null} */
  let frame = clip.trim[0];
  while (frame !== null && (marks[frame] >= Mark.ACCEPTED || absence(person, frame))) frame = nextStop(1, frame);
  return frame;
}

/** Open the clip that follows or precedes this one on the project page. @param {number} direction */
export async function openClip(direction) {
  const next = (await get(`${clipPath}/neighbours`))[direction > 0 ? "older" : "newer"];
  if (next) location.assign(`/clips/${next}`);
  else toast(`This is the ${direction > 0 ? "last" : "first"} clip.`);
}

/** Halving the stage does not undo the user's zoom. @param {typeof view.compare} compare */
export function setCompare(compare) {
  const before = scale();
  setView({ compare });
  if (isZoomedIn()) zoom(before / scale());
}

export function toggleFollow() {
  setOptions({ follow: !options.follow });
  if (options.follow) zoomTo(currentPose());
}

onPicture(showWanted);
onPoses(showWanted);
