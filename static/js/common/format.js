/** Numbers, times and names as people read them. */

/** "1 frame", "1,200 frames". @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${amount.toLocaleString("en")} ${noun}${amount === 1 ? "" : "s"}`;

/** "1:05", or with `digits` "1:05.20". @param {number} seconds */
export function clock(seconds, digits = 0) {
  const rounded = Number(seconds.toFixed(digits));
  return `${Math.floor(rounded / 60)}:${(rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`;
}

/** @param {number} seconds since 1970 */
export function moment(seconds) {
  const date = new Date(seconds * 1000);
  const today = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { timeStyle: "short", dateStyle: today ? undefined : "medium" });
}

/** "3 of 16 keyframes". @param {import("./types.js").Clip} clip */
export const keyframesDone = (clip) =>
  `${clip.keyframes_done.toLocaleString("en")} of ${count(clip.keyframes, "keyframe")}`;

/** @param {string} words */
export const capital = (words) => words[0].toUpperCase() + words.slice(1);

/** @param {string} jointName */
export const spoken = (jointName) => jointName.replaceAll("_", " ");

/** @param {number} first @param {number} last */
export const frameSpan = (first, last) => (first === last ? `frame ${first}` : `frames ${first} to ${last}`);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
