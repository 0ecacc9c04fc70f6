/** What follows from the clip's skeleton. Joints are places in it here; only the API uses their ids. */

import { spoken } from "../../common/format.js";
import { sidesOf } from "../../common/sides.js";
import { clip } from "./clip.js";

export const { joints, bones, mirror_pairs: pairs } = clip.body;
export const { noun } = clip;
/** "person 2", or "subject 2". @param {{number: number} | undefined} person */
export const called = (person) => `${noun} ${person?.number}`;
export const everyJoint = joints.map((_, joint) => joint);

/** @param {number} joint */
export const nameOf = (joint) => spoken(joints[joint].name);

export const sides = sidesOf(clip.body);

/** The bones as a tree from where the first one starts: each joint's parent, or -1. */
export const parents = everyJoint.map(() => -1);
{
  const reached = new Set();
  // A bone that joins the two sides must not make one arm hang from the other.
  const limbs = bones.filter(([a, b]) => sides[a] === sides[b] || [sides[a], sides[b]].includes("middle"));
  for (const root of [...bones.map(([first]) => first), ...everyJoint]) {
    const front = reached.has(root) ? [] : [root];
    reached.add(root);
    for (const joint of front) {
      for (const next of limbs.filter((bone) => bone.includes(joint)).flat()) {
        if (reached.has(next)) continue;
        reached.add(next);
        parents[next] = joint;
        front.push(next);
      }
    }
  }
}

/** The joint and all that hang from it, the shorter branches first. @param {number} joint @returns {number[]} */
export function beyond(joint) {
  const branches = everyJoint.filter((child) => parents[child] === joint).map(beyond);
  return [joint, ...branches.sort((a, b) => a.length - b.length).flat()];
}

/** The order of prompts and of the joint list: along each limb, so that the pointer has little way to go. */
export const order = everyJoint.filter((joint) => parents[joint] < 0).flatMap(beyond);
