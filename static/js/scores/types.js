/** The report, as /api/scores sends it. */

/** @typedef {{points: number, pck: number | null, mean_iou: number, ap: number}} Scores */
/** @typedef {{clip: string, frame: number, iou: number}} FrameScore */

/**
 * @typedef {object} Curves
 * @property {number} ap_area
 * @property {number | null} pcp
 * @property {number | null} pcp_area
 * @property {number | null} oks_ap
 * @property {number} unmoved
 * @property {number[]} ap_curve
 * @property {number[] | null} pcp_curve
 * @property {Record<string, Scores>} by_joint
 * @property {Record<string, Scores>} by_region
 * @property {Record<string, Scores>} by_clip
 * @property {FrameScore[]} iou_by_frame
 */

/**
 * @typedef {object} Track
 * @property {number} clip
 * @property {number} person
 * @property {number[]} started_from
 * @property {string[]} held_out
 * @property {string[]} waiting
 * @property {string[]} too_few_keyframes
 */

/**
 * @typedef {object} Report
 * @property {string | null} message
 * @property {number} handed_back
 * @property {Record<string, Scores & Curves>} layers
 * @property {Record<string, Track>} tracks by the name that `by_clip` and `iou_by_frame` use
 * @property {number[]} overlaps
 * @property {number[]} pcp_taus
 * @property {import("../common/types.js").Job | null} job
 */

export {};
