/** Numbers, times and names as people read them. */

/** @param {string} noun */
export const plural = (noun) => `${noun}s`.replace(/persons$/, "people");

/** "1 frame", "1,200 frames". @param {number} amount @param {string} noun */
export const count = (amount, noun) => `${amount.toLocaleString("en")} ${amount === 1 ? noun : plural(noun)}`;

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

/** "3 of 16 keyframes", and the reviewed poses off those stops. @param {import("./types.js").Work} work */
export function keyframesDone({ keyframes, keyframes_done: done, reviewed }) {
  const between = reviewed > done ? ` + ${(reviewed - done).toLocaleString("en")} between` : "";
  return `${done.toLocaleString("en")} of ${count(keyframes, "keyframe")}${between}`;
}

/** @param {string} words */
export const capital = (words) => words[0].toUpperCase() + words.slice(1);

/** @param {string} jointName */
export const spoken = (jointName) => jointName.replaceAll("_", " ");

/** @param {number} first @param {number} last */
export const frameSpan = (first, last) => (first === last ? `frame ${first}` : `frames ${first} to ${last}`);

/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
