/** What is drawn on demand: ghosts, a trail, the machine's layers, part boxes and the magnifier. */

import { COLOURS } from "../../common/sides.js";
import { nextKeyframe } from "../actions/navigation.js";
import { sides } from "../state/body.js";
import { bounds, scale, stage, toScreen } from "../state/camera.js";
import { clip } from "../state/clip.js";
import { isHuman, layerAt, loadPoses, poseAt } from "../state/poses.js";
import { view } from "../state/view.js";
import { INK, strokeEdged, tag } from "./canvas.js";
import { drawBones, drawCross, drawJoints, outline } from "./pose.js";

/** @typedef {CanvasRenderingContext2D} Context */

const LAYER_COLOURS = { tracked: "#ffffff", corrected: "#35e0a1" };
const TRAIL_FRAMES = 15;
const LENS = { radius: 72, zoom: 3, offset: 104 };

/** @param {Context} context */
export function drawGhosts(context) {
  for (const frame of [nextKeyframe(-1, view.frame), nextKeyframe(1, view.frame)]) {
    if (frame === null) continue;
    loadPoses(frame);
    const pose = poseAt(view.person, frame);
    const box = bounds(pose);
    context.globalAlpha = 0.5;
    drawBones(context, pose, { width: 1.5 });
    const foot = box && toScreen({ x: box.x, y: box.y + box.height / 2 });
    context.globalAlpha = 0.8;
    if (foot) tag(context, String(frame), foot.x, foot.y + 16, Number(frame < view.frame));
  }
  context.globalAlpha = 1;
}

/** @param {Context} context @param {number} joint */
export function drawTrail(context, joint) {
  const [first, last] = [Math.max(view.frame - TRAIL_FRAMES, 0), Math.min(view.frame + TRAIL_FRAMES, clip.frames - 1)];
  [first, last].forEach(loadPoses);
  const points = Array.from({ length: last + 1 - first }, (_, step) => poseAt(view.person, first + step)[joint]);
  context.beginPath();
  points.forEach((point, step) => {
    const { x, y } = toScreen(point);
    if (point.state) context[points[step - 1]?.state ? "lineTo" : "moveTo"](x, y);
  });
  context.lineJoin = "round";
  strokeEdged(context, "#fff", 1);
  context.fillStyle = COLOURS[sides[joint]];
  for (const point of points.filter(({ state }) => state)) {
    outline(context, point, isHuman(point) ? 3.5 : 2);
    context.fill();
  }
}

/** @param {Context} context @param {number} person @param {"tracked" | "corrected"} name @param {boolean} alone */
export function drawLayer(context, person, name, alone) {
  const layer = layerAt(person, name);
  if (!layer) return;
  drawBones(context, layer.pose, alone ? {} : { colour: LAYER_COLOURS[name], width: 1.5, dashed: name === "tracked" });
  if (alone) drawJoints(context, layer.pose, 4);
  layer.pose.forEach((point, joint) => point.state && layer.rejected[joint] && drawCross(context, point));
}

/** @param {Context} context @param {"tracked" | "corrected"} name */
export function drawPartBoxes(context, name) {
  const layer = layerAt(view.person, name);
  if (!layer) return;
  const partSize = layer.partSize ?? layerAt(view.person, "tracked")?.partSize ?? 0;
  context.strokeStyle = LAYER_COLOURS[name];
  context.lineWidth = 1;
  for (const part of layer.parts) {
    outline(context, part, (partSize * scale()) / 2, true);
    context.stroke();
  }
}

/**
 * The bare picture around a point, enlarged, clear of the hand.
 * @param {Context} context @param {ImageBitmap} picture @param {{x: number, y: number}} point @param {string} filter
 */
export function drawMagnifier(context, picture, point, filter) {
  const at = toScreen(point);
  const [radius, factor] = [LENS.radius, scale() * LENS.zoom];
  const aside = (/** @type {number} */ middle) => middle + (middle > LENS.offset + radius ? -1 : 1) * LENS.offset;
  const reach = radius / factor;
  context.save();
  context.translate(Math.min(aside(at.x), stage.width - radius), Math.min(aside(at.y), stage.height - radius));
  context.beginPath();
  context.arc(0, 0, radius, 0, 2 * Math.PI);
  context.fillStyle = INK;
  context.fill();
  strokeEdged(context, "#fff", 3);
  context.clip();
  context.filter = filter;
  const [left, top] = [point.x + 0.5 - reach, point.y + 0.5 - reach];
  context.drawImage(picture, left, top, 2 * reach, 2 * reach, -radius, -radius, 2 * radius, 2 * radius);
  context.filter = "none";
  context.beginPath();
  for (const [x, y] of [[1, 0], [-1, 0], [0, 1], [0, -1]]) {
    context.moveTo(4 * x, 4 * y);
    context.lineTo(14 * x, 14 * y);
  }
  strokeEdged(context, "#fff", 1);
  context.restore();
}
