/** The poses near the frame on screen: blocks from the server, under the edits that it has not answered yet. */

import { get } from "../../common/api.js";
import { everyJoint, joints, order } from "./body.js";
import { distance } from "./camera.js";
import { blockVersions, clip, clipPath, onSync } from "./clip.js";
import { changed } from "./signals.js";
import { canEdit, view } from "./view.js";

/** @typedef {{x: number, y: number, state: number, score: number, source: string}} Point */
/** @typedef {{xy: number[][][], rejected: boolean[][], parts: number[][][], part_size: number[]}} Layer */
/**
 * @typedef {{xy: number[][][], state: number[][], score: number[][], source: number[][],
 *   layers: Record<string, Layer>}} Values one person's, in a block
 */
/**
 * @typedef {object} Block
 * @property {number} first
 * @property {number} version
 * @property {number} revision
 * @property {string[]} sources
 * @property {number[]} joints
 * @property {boolean} withLayers
 * @property {Record<number, Values>} people
 */
/**
 * Points by joint id, shown until the block has reached `version`.
 * @typedef {{person: number, frame: number, points: Record<number, Point>, version?: number}} Preview
 */

export const ABSENT = 0, OCCLUDED = 1, VISIBLE = 2;
const BLOCKS_KEPT = 10;
const REACTION_MILLISECONDS = 600;
/** @type {Point} */
const NOTHING = { x: NaN, y: NaN, state: ABSENT, score: 0, source: "none" };

/** In the order made. @type {Set<Preview>} */
export const previews = new Set();
/** @type {Map<number, Block>} */
const blocks = new Map();
/** @type {Set<number>} */
const loading = new Set();
let onArrival = () => {};
/**
 * The pose as it was when the user began to fix it. Fixes, and a correction that ends, change the other joints, but
 * those must not jump under the hand, nor between the user's last look and their Enter.
 * @type {{person: number, frame: number, pose: Point[]} | null}
 */
let held = null;
/**
 * The pose on screen before the server last moved it.
 * @type {{person: number, frame: number, pose: Point[], at: number} | null}
 */
let replaced = null;

/** @param {() => void} listener */
export const onPoses = (listener) => (onArrival = listener);
/** @param {number} frame */
const blockOf = (frame) => Math.floor(frame / clip.block);
/** @param {Point} point */
export const isHuman = (point) => point.source === "placed" || point.source === "accepted";
/** @param {number} frame */
export const hasPoses = (frame) => blocks.has(blockOf(frame));
/** The revision that the poses on that frame show. @param {number} frame */
export const revisionAt = (frame) => blocks.get(blockOf(frame))?.revision ?? clip.revision;

const needsLayers = () => view.compare !== "off" || view.boxes || view.tab === "correction";

/** @param {number} index */
function isFresh(index) {
  const block = blocks.get(index);
  if (!block || block.version < (blockVersions.get(index) ?? 0)) return false;
  return (block.withLayers || !needsLayers()) && clip.people.every((person) => person.id in block.people);
}

/** Fetch the poses of a frame, unless they are here and fresh. @param {number} frame */
export async function loadPoses(frame) {
  const index = blockOf(frame);
  if (frame < 0 || frame >= clip.frames || loading.has(index) || isFresh(index)) return;
  const withLayers = needsLayers();
  loading.add(index);
  /** @type {Block | null} */
  const block = await get(`${clipPath}/poses`, { first: index * clip.block, layers: withLayers }).catch(() => null);
  loading.delete(index);
  // The next sync tries again after a failure, and reloads the page if the skeleton has changed.
  if (!block || String(block.joints) !== String(joints.map(({ id }) => id))) return;
  if (block.version >= (blocks.get(index)?.version ?? 0)) put(index, { ...block, withLayers });
  const far = (/** @type {number} */ other) => Math.min(...shownBlocks().map((near) => Math.abs(other - near)));
  for (const old of [...blocks.keys()].sort((a, b) => far(a) - far(b)).slice(BLOCKS_KEPT)) {
    if (old !== index) blocks.delete(old);
  }
  onArrival();
  if (block.version < clip.version || withLayers !== needsLayers()) loadPoses(frame);
}

/** @param {number} index @param {Block} block */
function put(index, block) {
  const shown = currentPose();
  blocks.set(index, block);
  if (currentPose().some((point, joint) => distance(point, shown[joint]) > 0)) {
    replaced = { person: view.person, frame: view.frame, pose: shown, at: performance.now() };
  }
  changed("poses");
}

const shownBlocks = () => [blockOf(view.frame), blockOf(view.wanted)];
/** @param {number} index */
const isNear = (index) => shownBlocks().some((shown) => Math.abs(index - shown) <= 1);

/** The blocks whose changes should come with the news. Only one that is fresh now can be kept fresh by changes. */
export function watchedBlocks() {
  return { blocks: [...blocks.keys()].filter((index) => isNear(index) && isFresh(index)), layers: needsLayers() };
}

/** @param {import("./clip.js").ClipState} news @param {number[]} watched @param {boolean} layers as they were asked */
export function mergeNews({ version, revision, people }, watched, layers) {
  for (const index of watched) {
    const old = blocks.get(index);
    if (!old || old.version >= version) continue;
    const block = { ...old, version, revision, withLayers: old.withLayers && layers, people: { ...old.people } };
    for (const { id, summaries } of people) {
      const values = summaries.find((summary) => summary.block === index)?.poses;
      if (values) block.people[id] = values;
    }
    put(index, block);
  }
}

/** @param {number} person @param {number} frame @returns {Point[]} */
export function poseAt(person, frame) {
  const block = blocks.get(blockOf(frame));
  const values = block?.people[person];
  const anew = view.anew && person === view.person && frame === view.frame;
  const pose = everyJoint.map((joint) => {
    if (!values) return NOTHING;
    const row = frame - block.first;
    const [x, y] = values.xy[row][joint];
    const source = block.sources[values.source[row][joint]];
    const [state, score] = [values.state[row][joint], values.score[row][joint]];
    const point = { x: x ?? NaN, y: y ?? NaN, state, score, source };
    return anew && !isHuman(point) ? NOTHING : point;
  });
  for (const preview of previews) {
    if (preview.person !== person || preview.frame !== frame || isOutdated(preview)) continue;
    joints.forEach(({ id }, joint) => (pose[joint] = preview.points[id] ?? pose[joint]));
  }
  if (!isHeld(person, frame) || anew) return pose;
  return pose.map((point, joint) => {
    const before = held?.pose[joint];
    return ["propagated", "corrected"].includes(point.source) && before?.state && !isHuman(before) ? before : point;
  });
}

export const isHeld = (person = view.person, frame = view.frame) => held?.person === person && held.frame === frame;

export function holdPose() {
  if (!isHeld()) held = { person: view.person, frame: view.frame, pose: currentPose() };
}

export const releasePose = () => void (held = null);

/** @param {Preview} preview */
const isOutdated = ({ frame, version = Infinity }) => (blocks.get(blockOf(frame))?.version ?? -1) >= version;

export const currentPose = () => poseAt(view.person, view.frame);

/** The pose that a hand may still be aiming at, as a newer guess has only just taken its place. */
export function poseJustBefore() {
  const same = replaced?.person === view.person && replaced.frame === view.frame;
  return same && replaced && performance.now() - replaced.at < REACTION_MILLISECONDS ? replaced.pose : [];
}

/** One machine layer on the frame on screen. @param {number} person @param {string} name */
export function layerAt(person, name) {
  const block = blocks.get(blockOf(view.frame));
  const layer = block?.people[person]?.layers[name];
  if (!layer) return null;
  const row = view.frame - block.first;
  const pose = layer.xy[row].map(([x, y]) => (x === null ? NOTHING : { x, y, state: VISIBLE, score: 1, source: name }));
  const parts = layer.parts[row].filter(([x]) => x !== null).map(([x, y]) => ({ x, y }));
  return { pose, parts, rejected: layer.rejected[row], partSize: layer.part_size[row] };
}

/** The joints that wait for a click, in order. A joint that stays out of frame from an earlier keyframe does not. */
export function missingJoints(pose = currentPose()) {
  const guessed = pose.some((point) => point.state && !isHuman(point));
  const open = order.filter((joint) => !pose[joint].state && !isHuman(pose[joint]));
  return guessed ? open.filter((joint) => pose[joint].source === "none") : open;
}

/** The joint that a click on the picture would place, if any. */
export function promptedJoint() {
  if (!canEdit() || view.tool !== "edit" || view.playing) return null;
  const pose = currentPose();
  return view.joint !== null && !pose[view.joint].state ? view.joint : (missingJoints(pose)[0] ?? null);
}

/** The joint that keys act on. */
export const activeJoint = () => view.joint ?? promptedJoint();

onSync(() => {
  for (const index of blocks.keys()) {
    if (isNear(index)) loadPoses(index * clip.block);
    else if (!isFresh(index)) blocks.delete(index);
  }
  loadPoses(view.wanted);
  for (const preview of previews) {
    if (isOutdated(preview) || (preview.version && !hasPoses(preview.frame))) previews.delete(preview);
  }
});
