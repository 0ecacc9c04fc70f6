/** The shapes that the API sends. */

/** @typedef {"person" | "subject"} Noun what a clip's tracks follow: a subject, if its skeleton is no human's */
/** @typedef {[first: number, last: number]} Span */

/**
 * @typedef {object} Clip
 * @property {number} id
 * @property {string} name
 * @property {string} media
 * @property {number} width
 * @property {number} height
 * @property {number} frames
 * @property {number} fps
 * @property {number} stride
 * @property {Span} trim the frames that are tracked, labelled and exported
 * @property {boolean} deleted
 * @property {number} reviewed poses
 * @property {number} keyframes poses that the keyframe walk asks for
 * @property {number} keyframes_done
 * @property {number} doubt
 * @property {number} last_frame
 * @property {number | null} edited_at
 * @property {string} skeleton
 * @property {Noun} noun
 * @property {number | null} blind_pass_of
 * @property {Assignment | null} assignment
 */

/** @typedef {Pick<Clip, "keyframes" | "keyframes_done" | "reviewed">} Work */

/** @typedef {"labeller" | "reviewer" | "admin"} Role */
/** @typedef {{id: number, name: string, role: Role, disabled: boolean}} User */
/**
 * @typedef {object} Assignment
 * @property {string} user
 * @property {"working" | "submitted" | "sent_back" | "approved"} status
 * @property {string} changed_by
 * @property {number} changed_at
 */
/**
 * @typedef {{id: number, frame: number, author: string, text: string, resolved: boolean, created_at: number}} Comment
 */

/**
 * @typedef {object} Job
 * @property {number} id
 * @property {string} kind
 * @property {string} caption
 * @property {"queued" | "running" | "done" | "failed" | "cancelled"} status
 * @property {number} progress
 * @property {string | null} error
 * @property {Record<string, any> | null} result
 * @property {number | null} clip
 */

/**
 * @typedef {object} Skeleton
 * @property {string} name
 * @property {{id: number, name: string}[]} joints
 * @property {[number, number][]} bones places in `joints`
 * @property {[left: number, right: number][]} mirror_pairs
 */

/**
 * @typedef {{name: string, clips: Clip[], counts: {kept: number, binned: number, found: number},
 *   latest: {id: number, name: string} | null, skeletons: (Skeleton & {clips: number})[], jobs: Job[]}} Project
 */

/**
 * @typedef {object} Edit
 * @property {number} revision
 * @property {"edit" | "undo" | "redo" | "conflict"} kind
 * @property {string} caption
 * @property {number | null} frame
 * @property {string} author
 * @property {number} created_at
 */

/**
 * A suggestion, or with a `message` a slip.
 * @typedef {object} Finding
 * @property {number} clip
 * @property {string} clip_name
 * @property {number} person
 * @property {number} person_number
 * @property {number} frame
 * @property {number[]} joints ids
 * @property {number} [gain]
 * @property {"swapped" | "bone"} [kind]
 * @property {string} [message]
 */

/** @typedef {{expected_wrong: number, suggestions: Finding[], slips: Finding[]}} Queue */

export {};
