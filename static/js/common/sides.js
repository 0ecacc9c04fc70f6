/** The sides of a body, and their colours. */

/** @typedef {"left" | "right" | "middle"} Side */

/** Orange and sky blue stay apart in every kind of colour blindness. */
export const COLOURS = { left: "#f0a818", right: "#56b4e9", middle: "#f2f4f8", doubt: "#ff4fa8" };

/** @param {import("./types.js").Skeleton} skeleton @returns {Side[]} */
export function sidesOf({ joints, mirror_pairs: pairs }) {
  return joints.map((_, joint) => {
    if (pairs.some(([left]) => left === joint)) return "left";
    return pairs.some(([, right]) => right === joint) ? "right" : "middle";
  });
}

/** A bone's side, from those of its ends. @param {Side} a @param {Side} b @returns {Side} */
export function boneSide(a, b) {
  if (a === "middle") return b;
  return b === "middle" || a === b ? a : "middle";
}
