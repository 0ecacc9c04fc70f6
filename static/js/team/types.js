/** The shapes that the team's routes send. */

/** @import {Assignment, User, Work} from "../common/types.js" */

/**
 * @typedef {Assignment & Work & {id: number, name: string, blind_pass_of: number | null, edited_at: number | null,
 *   first_edited_at: number | null}} AssignedClip
 */
/** @typedef {User & Work & {statuses: Record<string, number>, edited_at: number | null}} Member */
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
