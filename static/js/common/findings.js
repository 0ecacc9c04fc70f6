/** The review queue in words. */

import { count } from "./format.js";

/** @import {Finding, Queue} from "./types.js" */

/** @param {Queue} queue */
export function estimate({ expected_wrong: wrong }) {
  return wrong < 0.5 ? "No joint is expected to be wrong" : `About ${count(Math.round(wrong), "joint")} may be wrong`;
}

/** @param {Finding} finding */
export const reason = (finding) => finding.message ?? `A fix may mend ${finding.gain?.toFixed(1)} joints`;

/** Slips come first, as they spoil the frames around them. @param {Queue} queue */
export const inOrder = (queue) => [...queue.slips, ...queue.suggestions];

/** The editor at that frame, going on through the project's queue. @param {Finding} finding */
export const address = ({ clip, frame, person }) => `/clips/${clip}?frame=${frame}&person=${person}&review=project`;
