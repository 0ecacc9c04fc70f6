/** Which part of the picture the stage shows. Screen positions are CSS pixels within a pane. */

import { clamp } from "../../common/format.js";
import { clip } from "./clip.js";
import { changed } from "./signals.js";
import { view } from "./view.js";

/** @typedef {{x: number, y: number}} Place */

const MARGIN = 8;
const LARGEST_SCALE = 40;
/** How much of the pane a person fills after zooming to them. */
const PERSON_SHARE = 0.72;

export const stage = { width: 1, height: 1 };
/** The picture's point in the middle of a pane, and the zoom as a multiple of the one that just fits. */
const camera = { x: (clip.width - 1) / 2, y: (clip.height - 1) / 2, zoom: 1 };

/** @param {Place} a @param {Place} b */
export const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);

export const paneWidth = () => stage.width / (view.compare === "split" ? 2 : 1);
const fitScale = () =>
  Math.max(1e-3, Math.min((paneWidth() - 2 * MARGIN) / clip.width, (stage.height - 2 * MARGIN) / clip.height));
/** CSS pixels to a picture pixel. */
export const scale = () => fitScale() * camera.zoom;

/** @param {Place} place @returns {Place} */
export function toScreen({ x, y }) {
  const factor = scale();
  return { x: (x - camera.x) * factor + paneWidth() / 2, y: (y - camera.y) * factor + stage.height / 2 };
}

/** @param {Place} place @returns {Place} */
export function toPicture({ x, y }) {
  return { x: (x - paneWidth() / 2) / scale() + camera.x, y: (y - stage.height / 2) / scale() + camera.y };
}

/** @param {Place} place @returns {Place} */
export const intoPicture = ({ x, y }) => ({ x: clamp(x, 0, clip.width - 1), y: clamp(y, 0, clip.height - 1) });

export const isZoomedIn = () => camera.zoom > 1;
export const centre = () => ({ x: camera.x, y: camera.y });

/** @param {Place} place */
export function lookAt(place) {
  Object.assign(camera, intoPicture(place));
  changed("camera");
}

/** @param {number} dx @param {number} dy on screen */
export const pan = (dx, dy) => lookAt({ x: camera.x - dx / scale(), y: camera.y - dy / scale() });

/** @param {number} factor @param {Place} at the screen position that stays where it is */
export function zoom(factor, at = toScreen(camera)) {
  const anchor = toPicture(at);
  camera.zoom = clamp(camera.zoom * factor, 0.5, Math.max(1, LARGEST_SCALE / fitScale()));
  const moved = toScreen(anchor);
  pan(at.x - moved.x, at.y - moved.y);
}

export function fit() {
  camera.zoom = 1;
  lookAt({ x: (clip.width - 1) / 2, y: (clip.height - 1) / 2 });
}

/** The box around a pose's joints, if it has any. @param {import("./poses.js").Point[]} pose */
export function bounds(pose) {
  const points = pose.filter((point) => point.state);
  if (!points.length) return null;
  const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
  const [left, top, right, bottom] = [Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)];
  return { x: (left + right) / 2, y: (top + bottom) / 2, width: right - left, height: bottom - top };
}

/** Whether the middle of a pose is on screen. @param {import("./poses.js").Point[]} pose */
export function isInSight(pose) {
  const { x, y } = toScreen(bounds(pose) ?? camera);
  return x >= 0 && x <= paneWidth() && y >= 0 && y <= stage.height;
}

/** Whether a pose is too small on screen to be labelled well. @param {import("./poses.js").Point[]} pose */
export function looksSmall(pose) {
  const box = bounds(pose);
  return box !== null && Math.max(box.width, box.height) * scale() < (PERSON_SHARE / 2) * stage.height;
}

/** @param {import("./poses.js").Point[]} pose */
export function zoomTo(pose) {
  const box = bounds(pose);
  if (!box) return;
  const side = Math.max(box.width, box.height, 24);
  zoom((PERSON_SHARE * Math.min(paneWidth() / Math.max(box.width, side / 2), stage.height / side)) / scale());
  lookAt(box);
}
