/** Drawing poses. A person's points are filled and the machine's are hollow; occluded ones are square. */

import { bones, nameOf, sides } from "../state/body.js";
import { toScreen } from "../state/camera.js";
import { OCCLUDED, isHuman } from "../state/poses.js";
import { isDoubtful } from "../state/queue.js";
import { strokeEdged, tag } from "./canvas.js";

/** @import {Point} from "../state/poses.js" */
/** @typedef {CanvasRenderingContext2D} Context */

/** Orange and sky blue stay apart in every kind of colour blindness. */
export const COLOURS = { left: "#f0a818", right: "#56b4e9", middle: "#f2f4f8", doubt: "#ff4fa8" };

/** @typedef {{colour?: string, width?: number, dashed?: boolean}} Style */

/** @param {Context} context @param {Point[]} pose @param {Style} [style] */
export function drawBones(context, pose, { colour, width = 2, dashed } = {}) {
  context.lineCap = "round";
  for (const [a, b] of bones) {
    if (!pose[a].state || !pose[b].state) continue;
    const [from, to] = [toScreen(pose[a]), toScreen(pose[b])];
    const sided = new Set([sides[a], sides[b]].filter((side) => side !== "middle"));
    context.setLineDash(dashed || pose[a].state === OCCLUDED || pose[b].state === OCCLUDED ? [3, 6] : []);
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    strokeEdged(context, colour ?? COLOURS[sided.size === 1 ? [...sided][0] : "middle"], width);
  }
  context.setLineDash([]);
}

/** @param {Context} context @param {{x: number, y: number}} point @param {number} radius @param {boolean} [square] */
export function outline(context, point, radius, square) {
  const { x, y } = toScreen(point);
  context.beginPath();
  if (square) context.rect(x - radius, y - radius, 2 * radius, 2 * radius);
  else context.arc(x, y, radius, 0, 2 * Math.PI);
}

/** @param {Context} context @param {Point[]} pose @param {number} radius */
export function drawJoints(context, pose, radius) {
  pose.forEach((point, joint) => {
    if (!point.state) return;
    outline(context, point, radius, point.state === OCCLUDED);
    // The bones are rubbed out under a joint, so that the picture shows through a hollow one.
    context.save();
    context.globalCompositeOperation = "destination-out";
    context.globalAlpha = 1;
    context.fillStyle = "#000";
    context.fill();
    context.restore();
    strokeEdged(context, COLOURS[sides[joint]], 1.5);
    context.fillStyle = COLOURS[sides[joint]];
    if (isHuman(point)) context.fill();
  });
}

/** @param {Context} context @param {Point[]} pose @param {number} radius */
export function drawDoubt(context, pose, radius) {
  for (const point of pose.filter(isDoubtful)) {
    outline(context, point, radius);
    context.strokeStyle = COLOURS.doubt;
    context.lineWidth = 1.25 + 1.75 * (1 - point.score);
    context.stroke();
  }
}

/** Names point away from the body. @param {Context} context @param {Point[]} pose @param {number[]} named */
export function drawNames(context, pose, named) {
  const present = pose.filter((point) => point.state);
  const middle = present.reduce((sum, point) => sum + point.x, 0) / present.length;
  for (const joint of named.filter((one) => pose[one].state)) {
    const { x, y } = toScreen(pose[joint]);
    const leftwards = pose[joint].x < middle;
    tag(context, nameOf(joint), x + (leftwards ? -15 : 15), y, Number(leftwards), COLOURS[sides[joint]]);
  }
}

/** @param {Context} context @param {Point} point */
export function drawCross(context, point) {
  const { x, y } = toScreen(point);
  context.beginPath();
  for (const way of [-6, 6]) {
    context.moveTo(x - 6, y - way);
    context.lineTo(x + 6, y + way);
  }
  strokeEdged(context, "#ff5c5c", 2);
}
