/** The shapes that the team's routes send. */

/** @import {Assignment, User} from "../common/types.js" */

/** @typedef {{keyframes: number, keyframes_done: number, reviewed: number}} Progress */
/**
 * @typedef {Assignment & Progress & {id: number, name: string, blind_pass_of: number | null, edited_at: number | null}
 * } AssignedClip
 */
/** @typedef {User & Progress & {statuses: Record<string, number>, clips: AssignedClip[]}} Member */
/**
 * @typedef {object} Agreement
 * @property {number | null} oks
 * @property {number} poses
 * @property {number} unpaired
 * @property {number} unmoved
 * @property {{name: string, oks: number}[]} joints
 * @property {{frame: number, people: [number, number], oks: number}[]} worst
 */

export {};
