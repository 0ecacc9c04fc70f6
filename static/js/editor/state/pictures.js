/** Decoded frames: those that are wanted next, and the latest few, in a fixed amount of memory. */

import { framePath, request } from "../../common/api.js";
import { clamp } from "../../common/format.js";
import { clip } from "./clip.js";
import { changed } from "./signals.js";
import { view } from "./view.js";

const KEPT = clamp(Math.floor(40e6 / (clip.width * clip.height)), 4, 64);
const AT_ONCE = 2;
const RETRY_MILLISECONDS = 1000;

/** The oldest first. @type {Map<number, ImageBitmap>} */
const pictures = new Map();
/** @type {Set<number>} */
const loading = new Set();
/** By frame, why it could not be fetched lately. @type {Map<number, string>} */
export const failures = new Map();
/** @type {number[]} */
let wishes = [];
let onArrival = () => {};

/** @param {() => void} listener */
export const onPicture = (listener) => (onArrival = listener);
/** @param {number} frame */
export const pictureOf = (frame) => pictures.get(frame);

/** Replace the list of frames to fetch. @param {number[]} frames the most urgent first */
export function wantPictures(frames) {
  wishes = frames.filter((frame) => frame >= 0 && frame < clip.frames).slice(0, KEPT - 2);
  for (const frame of failures.keys()) if (!wishes.includes(frame)) failures.delete(frame);
  pump();
}

function pump() {
  wishes.forEach((frame, rank) => {
    // The most urgent frame does not wait for guesses that are under way.
    const room = loading.size < AT_ONCE + (rank === 0 ? 1 : 0);
    if (room && !pictures.has(frame) && !loading.has(frame) && !failures.has(frame)) load(frame);
  });
}

/** @param {number} frame */
async function load(frame) {
  loading.add(frame);
  try {
    const response = await request("GET", framePath(clip, frame));
    pictures.set(frame, await createImageBitmap(await response.blob()));
    failures.delete(frame);
  } catch (error) {
    failures.set(frame, /** @type {Error} */ (error).message);
    setTimeout(() => failures.has(frame) && !loading.has(frame) && load(frame), RETRY_MILLISECONDS);
    changed("saving");
  }
  loading.delete(frame);
  onArrival();
  for (const [old, picture] of pictures) {
    if (pictures.size <= KEPT) break;
    if (old === view.frame || wishes.includes(old)) continue;
    picture.close();
    pictures.delete(old);
  }
  pump();
}
