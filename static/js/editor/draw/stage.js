/** The stage: the picture on one canvas, and the poses of the same frame on another above it. */

import { byId } from "../../common/dom.js";
import { clamp } from "../../common/format.js";
import { everyJoint } from "../state/body.js";
import { bounds, centre, paneWidth, scale, stage, toScreen } from "../state/camera.js";
import { clip } from "../state/clip.js";
import { pictureOf } from "../state/pictures.js";
import { currentPose, loadPoses, poseAt } from "../state/poses.js";
import { changed, watch } from "../state/signals.js";
import { chosenPerson, gesture, isPicking, options, view } from "../state/view.js";
import { drawGhosts, drawLayer, drawMagnifier, drawPartBoxes, drawTrail } from "./aids.js";
import { blank, onResize, strokeEdged, tag } from "./canvas.js";
import { drawBones, drawDoubt, drawJoints, drawNames, outline } from "./pose.js";

/** @typedef {CanvasRenderingContext2D} Context */

const LAYERS = /** @type {const} */ (["tracked", "corrected"]);
/** Past this scale the picture's own pixels are shown, not a blur. */
const SMOOTH_UP_TO = 8;

let painted = "";

const filter = () =>
  view.brightness === 1 && view.contrast === 1 ? "none" : `brightness(${view.brightness}) contrast(${view.contrast})`;

/** @param {Context} context @param {(pane: number) => void} draw */
function inEachPane(context, draw) {
  for (const pane of view.compare === "split" ? [0, 1] : [0]) {
    context.save();
    context.translate(pane * paneWidth(), 0);
    if (view.compare === "split") {
      context.beginPath();
      context.rect(pane, 0, paneWidth() - 1, stage.height);
      context.clip();
    }
    draw(pane);
    context.restore();
  }
}

/** @param {ImageBitmap} picture */
function drawPicture(picture) {
  const corner = toScreen({ x: -0.5, y: -0.5 });
  const wanted = String([view.frame, corner.x, corner.y, scale(), paneWidth(), stage.height, devicePixelRatio]);
  byId("picture").style.filter = filter();
  if (wanted === painted) return;
  painted = wanted;
  const context = blank(byId("picture"), stage.width, stage.height);
  context.imageSmoothingEnabled = scale() < SMOOTH_UP_TO;
  const [width, height] = [clip.width * scale(), clip.height * scale()];
  inEachPane(context, () => context.drawImage(picture, corner.x, corner.y, width, height));
}

/** @param {Context} context @param {import("../state/clip.js").Person} person */
function drawPerson(context, person) {
  const pose = poseAt(person.id, view.frame);
  const box = bounds(pose);
  if (!box) return;
  const chosen = person.id === view.person;
  // Joints shrink on a small figure, which they would otherwise hide.
  const radius = clamp((Math.max(box.width, box.height) * scale()) / 50, 3, 5);
  context.globalAlpha = chosen ? 1 : 0.75;
  drawBones(context, pose, { width: chosen ? 2 : 1.5 });
  drawJoints(context, pose, chosen ? radius : 2.5);
  context.globalAlpha = 1;
  if (chosen && !view.playing) drawDoubt(context, pose, radius + 6);
  const top = toScreen({ x: box.x, y: box.y - box.height / 2 });
  if (clip.people.length > 1) tag(context, String(person.number), top.x, top.y - 22, 0.5, chosen ? "#fff" : "#aab");
}

/** @param {Context} context */
function drawPoses(context) {
  const person = chosenPerson();
  if (options.ghosts && !view.playing) drawGhosts(context);
  for (const other of clip.people) if (other !== person) drawPerson(context, other);
  if (!person) return;
  const shown = view.compare === "overlay" ? LAYERS : [LAYERS.findLast((name) => name in person.layers) ?? "tracked"];
  if (view.boxes) shown.forEach((name) => drawPartBoxes(context, name));
  if (options.trail && view.joint !== null) drawTrail(context, view.joint);
  if (view.compare === "overlay") drawLayer(context, person.id, "tracked", false);
  drawPerson(context, person);
  if (view.compare === "overlay") drawLayer(context, person.id, "corrected", false);
  const pose = currentPose();
  if (view.joint !== null && pose[view.joint].state) {
    outline(context, pose[view.joint], 12);
    strokeEdged(context, "#fff", 1.5);
  }
  const pointedAt = [...new Set([gesture.hover, view.joint])].filter((joint) => joint !== null);
  if (gesture.held === null) drawNames(context, pose, options.names ? everyJoint : pointedAt);
}

/** @param {Context} context @param {number} pane */
function drawPane(context, pane) {
  if (view.compare === "split") {
    if (view.boxes && !view.hidden) drawPartBoxes(context, LAYERS[pane]);
    if (!view.hidden) drawLayer(context, view.person, LAYERS[pane], true);
    tag(context, ["Tracked", "Corrected"][pane], 12, 20);
  } else if (!view.hidden) {
    drawPoses(context);
  }
  if (isPicking() && !gesture.box) {
    outline(context, centre(), 3);
    strokeEdged(context, "#fff", 1.5);
  }
  if (gesture.box) {
    const [from, to] = gesture.box.map(toScreen);
    context.beginPath();
    context.rect(from.x, from.y, to.x - from.x, to.y - from.y);
    strokeEdged(context, "#fff", 1.5);
  }
}

function draw() {
  const picture = pictureOf(view.frame);
  if (!picture) return;
  loadPoses(view.frame);
  drawPicture(picture);
  const context = blank(byId("overlay"), stage.width, stage.height);
  inEachPane(context, (pane) => drawPane(context, pane));
  if (gesture.held !== null && options.magnifier) {
    drawMagnifier(context, picture, currentPose()[gesture.held], filter());
  }
  byId("stage").dataset.frame = String(view.frame);
}

export function startStage() {
  onResize(byId("stage"), () => {
    const { width, height } = byId("stage").getBoundingClientRect();
    Object.assign(stage, { width: Math.max(width, 1), height: Math.max(height, 1) });
    changed("camera");
  });
  watch(["frame", "poses", "clip", "view", "camera", "gesture", "queue"], draw);
}
