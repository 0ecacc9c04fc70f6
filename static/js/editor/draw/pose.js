/** Drawing poses. A person's points are filled and the machine's are hollow; occluded ones are square. */

import { COLOURS, boneSide } from "../../common/sides.js";
import { bones, nameOf, sides } from "../state/body.js";
import { toScreen } from "../state/camera.js";
import { OCCLUDED, isHuman } from "../state/poses.js";
import { isDoubtful } from "../state/queue.js";
import { TAG_HEIGHT, strokeEdged, tag, tagWidth } from "./canvas.js";

/** @import {Point} from "../state/poses.js" */
/** @typedef {CanvasRenderingContext2D} Context */

/** @typedef {{colour?: string, width?: number, dashed?: boolean}} Style */

/** @param {Context} context @param {Point[]} pose @param {Style} [style] */
export function drawBones(context, pose, { colour, width = 2, dashed } = {}) {
  context.lineCap = "round";
  for (const [a, b] of bones) {
    if (!pose[a].state || !pose[b].state) continue;
    const [from, to] = [toScreen(pose[a]), toScreen(pose[b])];
    context.setLineDash(dashed || pose[a].state === OCCLUDED || pose[b].state === OCCLUDED ? [3, 6] : []);
    context.beginPath();
    context.moveTo(from.x, from.y);
    context.lineTo(to.x, to.y);
    strokeEdged(context, colour ?? COLOURS[boneSide(sides[a], sides[b])], width);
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

/** Where a name may go, the best first: its side (1 is away from the body) and how many lines down. */
const NAME_PLACES = [[1, 0], [1, 0.7], [1, -0.7], [-1, 0], [-1, 0.7], [-1, -0.7], [1, 1.4], [1, -1.4]];
const NAME_GAP = 13;

/**
 * Each name goes where it hides the least of the joints and the other names.
 * @param {Context} context @param {Point[]} pose @param {number[]} named
 */
export function drawNames(context, pose, named) {
  const present = pose.filter((point) => point.state).map(toScreen);
  const middle = present.reduce((sum, { x }) => sum + x, 0) / present.length;
  const taken = present.map(({ x, y }) => ({ x, y, width: NAME_GAP, height: NAME_GAP }));
  for (const joint of named.filter((one) => pose[one].state)) {
    const [at, width] = [toScreen(pose[joint]), tagWidth(context, nameOf(joint))];
    const [best] = NAME_PLACES.map(([side, lines]) => {
      const x = at.x + side * (at.x < middle ? -1 : 1) * (NAME_GAP + width / 2);
      const box = { x, y: at.y + lines * TAG_HEIGHT, width, height: TAG_HEIGHT };
      return { ...box, hides: taken.reduce((sum, other) => sum + overlap(box, other), 0) };
    }).sort((a, b) => a.hides - b.hides);
    taken.push(best);
    tag(context, nameOf(joint), best.x, best.y, 0.5, COLOURS[sides[joint]]);
  }
}

/** @typedef {{x: number, y: number, width: number, height: number}} Box by its middle */

/** About the area that two boxes share. @param {Box} a @param {Box} b */
const overlap = (a, b) => Math.max(0, (a.width + b.width) / 2 - Math.abs(a.x - b.x))
  * Math.max(0, (a.height + b.height) / 2 - Math.abs(a.y - b.y));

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
