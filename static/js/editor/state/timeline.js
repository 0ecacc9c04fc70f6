/** Which frames the timeline shows, and where things are on it. */

import { clamp } from "../../common/format.js";
import { clip } from "./clip.js";
import { changed } from "./signals.js";

export const GUTTER = 44, RULER = 22, ROW = 26;
const RIGHT_MARGIN = 12;
const FEWEST_FRAMES = 20;
/** A long clip opens zoomed in so far that its keyframes can be told apart. */
const STRIDES_AT_FIRST = 60;

const kept = clamp(clip.trim[1] + 1 - clip.trim[0], FEWEST_FRAMES, clip.frames);
const frames = Math.min(kept, STRIDES_AT_FIRST * clip.stride);
export const timeline = { width: 1, first: Math.min(clip.trim[0], clip.frames - frames), frames };

export const frameWidth = () => Math.max(1, timeline.width - GUTTER - RIGHT_MARGIN) / timeline.frames;
/** Where a frame begins. @param {number} frame */
export const xOf = (frame) => GUTTER + (frame - timeline.first) * frameWidth();
/** @param {number} x */
export const frameAt = (x) => clamp(Math.floor(timeline.first + (x - GUTTER) / frameWidth()), 0, clip.frames - 1);

/** @param {number} first */
export function scrollTimeline(first) {
  timeline.first = clamp(first, 0, clip.frames - timeline.frames);
  changed("timeline");
}

/** @param {number} factor @param {number} anchor the frame that stays where it is */
export function zoomTimeline(factor, anchor) {
  const share = clamp((anchor - timeline.first) / timeline.frames, 0, 1);
  timeline.frames = clamp(timeline.frames / factor, Math.min(FEWEST_FRAMES, clip.frames), clip.frames);
  scrollTimeline(anchor - share * timeline.frames);
}

/** @param {number} frame */
export function reveal(frame) {
  if (frame < timeline.first || frame + 1 > timeline.first + timeline.frames) {
    scrollTimeline(frame - timeline.frames / 2);
  }
}
