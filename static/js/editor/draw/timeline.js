/** The timeline: a ruler, and for each person a row of poses, doubt, confirmations and keyframes. */

import { byId } from "../../common/dom.js";
import { clamp } from "../../common/format.js";
import { joints, noun } from "../state/body.js";
import { Mark, clip, rows } from "../state/clip.js";
import { slipsOf } from "../state/queue.js";
import { changed, watch } from "../state/signals.js";
import { GUTTER, ROW, RULER, frameWidth, timeline, xOf } from "../state/timeline.js";
import { view } from "../state/view.js";
import { blank, onResize } from "./canvas.js";

/** @import {Person, Row} from "../state/clip.js" */
/** @typedef {CanvasRenderingContext2D} Context */
/** @typedef {(name: string) => string} Palette */

const BAND = ROW - 6;
/** The doubt, in tenths of a joint, that fills a row's height. */
const FULL_DOUBT = 4 * joints.length;
const LABEL_SPACING = 64;

/** @param {Context} context @param {number} first @param {number} last @param {number} top @param {number} height */
function fillFrames(context, first, last, top, height) {
  const [left, right] = [first, last + 1].map((frame) => Math.round(xOf(frame) * devicePixelRatio) / devicePixelRatio);
  context.fillRect(left, top, Math.max(right - left, 1), height);
}

const shownFrames = () =>
  [Math.floor(timeline.first), Math.min(Math.ceil(timeline.first + timeline.frames), clip.frames)];

/** @param {Context} context @param {Palette} colour */
function drawRuler(context, colour) {
  const [first, stop] = shownFrames();
  const steps = [1, 10, 100, 1e3, 1e4, 1e5].flatMap((power) => [power, 2 * power, 5 * power]);
  const step = steps.find((frames) => frames * frameWidth() >= LABEL_SPACING) ?? 1e6;
  context.fillStyle = colour("muted");
  for (let frame = Math.ceil(first / step) * step; frame < stop; frame += step) {
    context.fillText(String(frame), xOf(frame + 0.5) + 4, 9);
    context.fillRect(Math.round(xOf(frame + 0.5)), 4, 1, RULER - 6);
  }
  if (clip.stride * frameWidth() < 5) return;
  const firstStop = clip.trim[0] + Math.max(0, Math.ceil((first - clip.trim[0]) / clip.stride)) * clip.stride;
  for (let frame = firstStop; frame < Math.min(stop, clip.trim[1] + 1); frame += clip.stride) {
    context.fillRect(Math.round(xOf(frame + 0.5)), RULER - 6, 1, 4);
  }
}

/** @param {Context} context @param {number} x @param {number} y @param {number} radius */
function diamond(context, x, y, radius) {
  context.beginPath();
  for (const [dx, dy] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) context.lineTo(x + dx * radius, y + dy * radius);
  context.closePath();
}

/** @param {Context} context @param {Palette} colour @param {Person} person @param {number} top */
function drawRow(context, colour, person, top) {
  const { marks, doubts } = /** @type {Row} */ (rows.get(person.id));
  const [first, stop] = shownFrames();
  const group = Math.ceil(1 / frameWidth());
  const roomy = clip.stride * frameWidth() >= 9;
  /** @type {[frame: number, mark: number][]} */
  const keyframes = [];
  for (let frame = first - (first % group); frame < stop; frame += group) {
    const last = Math.min(frame + group, clip.frames) - 1;
    let [mark, doubt] = [0, 0];
    for (let one = frame; one <= last; one++) {
      mark = Math.max(mark, marks[one]);
      doubt = Math.max(doubt, doubts[one]);
    }
    if (mark === Mark.EMPTY) continue;
    context.fillStyle = colour("line");
    fillFrames(context, frame, last, top, BAND);
    const share = Math.min(doubt / FULL_DOUBT, 1);
    const height = Math.round(BAND * share);
    context.fillStyle = colour("doubt");
    context.globalAlpha = 0.3 + 0.4 * share;
    fillFrames(context, frame, last, top + BAND - height, height);
    context.globalAlpha = 1;
    context.fillStyle = colour("good");
    if (mark >= Mark.ACCEPTED) fillFrames(context, frame, last, top + BAND - 3, 3);
    const inRun = mark === Mark.ACCEPTED && marks[frame - 1] >= Mark.ACCEPTED && marks[last + 1] >= Mark.ACCEPTED;
    if (mark >= Mark.PARTLY_HUMAN && !inRun) keyframes.push([(frame + last + 1) / 2, mark]);
  }
  context.fillStyle = colour("muted");
  for (const [from, to] of person.away) fillFrames(context, from, to, top + BAND / 2, 1);
  context.fillStyle = colour("accent");
  if (person.propagating) for (const [from, to] of person.stale) fillFrames(context, from, to, top, 1);
  for (const [middle, mark] of keyframes) {
    context.fillStyle = context.strokeStyle = colour(mark === Mark.ACCEPTED ? "good" : "accent");
    if (!roomy) {
      context.fillRect(Math.floor(xOf(middle)), top, 1, BAND / 2);
      continue;
    }
    if (mark === Mark.PARTLY_HUMAN) context.fillStyle = colour("panel");
    diamond(context, xOf(middle), top + BAND / 2 - 1, 5);
    context.fill();
    context.stroke();
  }
  context.fillStyle = colour("bad");
  for (const { frame } of slipsOf(person.id)) context.fillText("!", xOf(frame + 0.5) + 7, top + BAND / 2);
}

/** A pin in the ruler for each comment. @param {Context} context @param {Palette} colour */
function drawComments(context, colour) {
  for (const { frame, resolved } of clip.comments) {
    const x = Math.round(xOf(frame + 0.5));
    context.fillStyle = colour(resolved ? "muted" : "comment");
    context.beginPath();
    for (const [dx, y] of [[-6, 2], [6, 2], [6, 10], [0, RULER], [-6, 10]]) context.lineTo(x + dx, y);
    context.fill();
  }
}

function drawRows() {
  const style = getComputedStyle(byId("timeline"));
  /** @type {Record<string, string>} */
  const known = {};
  const colour = (/** @type {string} */ name) => (known[name] ??= style.getPropertyValue(`--${name}`));
  const height = RULER + Math.max(clip.people.length, 1) * ROW + 10;
  byId("rows").style.height = `${height}px`;
  const context = blank(byId("rows"), timeline.width, height);
  clip.people.forEach((person, row) => {
    const top = RULER + row * ROW;
    context.fillStyle = colour("accent-soft");
    if (person.id === view.person) context.fillRect(0, top, timeline.width, ROW);
    context.fillStyle = colour(person.id === view.person ? "accent" : "muted");
    context.fillText(`${noun[0].toUpperCase()}${person.number}`, 13, top + ROW / 2);
  });
  context.beginPath();
  context.rect(GUTTER - 4, 0, timeline.width, height);
  context.clip();
  drawRuler(context, colour);
  clip.people.forEach((person, row) => drawRow(context, colour, person, RULER + row * ROW + 3));
  drawComments(context, colour);
  context.fillStyle = colour("accent");
  context.globalAlpha = 0.22;
  if (view.range) fillFrames(context, ...view.range, 0, height);
  context.fillStyle = colour("stage");
  context.globalAlpha = 0.75;
  if (clip.trim[0] > 0) fillFrames(context, 0, clip.trim[0] - 1, 0, height);
  if (clip.trim[1] < clip.frames - 1) fillFrames(context, clip.trim[1] + 1, clip.frames - 1, 0, height);
  if (timeline.frames < clip.frames) {
    const perFrame = (timeline.frames * frameWidth()) / clip.frames;
    context.fillStyle = colour("muted");
    context.fillRect(GUTTER + timeline.first * perFrame, height - 6, Math.max(timeline.frames * perFrame, 6), 3);
  }
}

function drawPlayhead() {
  const x = xOf(view.wanted + 0.5);
  byId("playhead").style.transform = `translateX(${x}px)`;
  byId("playhead").hidden = x < GUTTER;
  byId("timeline").ariaValueNow = String(view.wanted);
}

let revealed = 0;

/** With many people, scroll to the row of one who is newly chosen. */
function revealPerson() {
  if (revealed === view.person) return;
  revealed = view.person;
  const [box, bottom] = [byId("timeline-box"), RULER + (clip.people.findIndex(({ id }) => id === revealed) + 1) * ROW];
  box.scrollTop = clamp(box.scrollTop, bottom - box.clientHeight, bottom - ROW - RULER);
}

export function startTimeline() {
  onResize(byId("timeline"), () => {
    timeline.width = Math.max(1, byId("timeline").clientWidth);
    changed("timeline");
  });
  addEventListener("themechange", () => changed("timeline"));
  watch(["timeline", "clip", "view", "queue"], drawRows);
  watch(["view"], revealPerson);
  watch(["timeline", "frame"], drawPlayhead);
}
