/** What the user is looking at and working on. */

import { me } from "../../common/account.js";
import { recall, remember } from "../../common/preferences.js";
import { clip, onSync, rows } from "./clip.js";
import { changed } from "./signals.js";

export const view = {
  /** The frame on screen, with its picture and its poses; -1 until there is one. Edits go to this frame. */
  frame: -1,
  /** The frame that was asked for. */
  wanted: 0,
  /** The chosen person's id, or 0. */
  person: clip.people[0]?.id ?? 0,
  /** @type {number | null} */
  joint: null,
  /** @type {import("../../common/types.js").Span | null} */
  range: null,
  /** @type {"edit" | "move" | "track" | "add"} */
  tool: "edit",
  /** @type {"joints" | "correction" | "review" | "history"} */
  tab: "joints",
  /** @type {"off" | "overlay" | "split"} */
  compare: "off",
  boxes: false,
  /** What a verdict on the correction applies to. @type {"joint" | "frame" | "range"} */
  reach: "frame",
  hidden: false,
  /** Whether the chosen person's machine points on this frame are put aside, so that each joint is asked for. */
  anew: false,
  /** Whether the next joint is placed as occluded. */
  placeOccluded: false,
  /** Whether Enter goes on through the review queue, and not to the next keyframe. */
  reviewing: false,
  /** Whether the queue's next frame is being waited for. */
  searching: false,
  /** @type {"clip" | "project"} */
  queueScope: "clip",
  playing: false,
  speed: 1,
  loop: false,
  brightness: 1,
  contrast: 1,
};

export const options = recall("view", { names: false, ghosts: false, trail: false, follow: false, magnifier: true });

/** What the pointer is doing. */
export const gesture = {
  /** @type {number | null} */
  hover: null,
  /** The joint under the magnifier. @type {number | null} */
  held: null,
  /** Two corners in the picture. @type {{x: number, y: number}[] | null} */
  box: null,
};

/** @param {Partial<typeof view>} change */
export function setView(change) {
  if ((change.person ?? view.person) !== view.person) view.anew = false;
  Object.assign(view, change);
  changed("view");
}

/** @param {Partial<typeof options>} change */
export function setOptions(change) {
  remember("view", Object.assign(options, change));
  changed("view");
}

/** @param {Partial<typeof gesture>} change */
export function setGesture(change) {
  Object.assign(gesture, change);
  changed("gesture");
}

export const chosenPerson = () => clip.people.find((person) => person.id === view.person);

/** The range of absence that holds the frame, if any. @param {import("./clip.js").Person} person */
export const absence = (person, frame = view.frame) => person.away.find(([a, b]) => a <= frame && frame <= b);

/** Whether a newer guess for the frame is due. @param {import("./clip.js").Person} person @param {number} frame */
export const isStale = (person, frame) => person.stale.some(([first, last]) => first <= frame && frame <= last);

export const isTrimmedOff = (frame = view.frame) => frame < clip.trim[0] || frame > clip.trim[1];

/** Whoever can see the clip's labels must not change another's blind pass of it. */
export const isReadOnly = () => clip.blind_pass_of !== null && clip.assignment?.user !== me.name;

/** Whether the chosen person can be labelled on the frame on screen. */
export function isPresent() {
  const person = chosenPerson();
  return Boolean(person && view.frame >= 0 && !clip.deleted && !isReadOnly() && !isTrimmedOff() && !absence(person));
}

/** Whether a click on the picture would choose someone to track. */
export const isPicking = () => view.tool === "track" || view.tool === "add";

/** Points are edited only while they are what the screen shows. */
export const canEdit = () => isPresent() && !view.hidden && view.compare !== "split";

onSync(() => {
  if (!rows.has(view.person) && (view.person || clip.people.length)) setView({ person: clip.people[0]?.id ?? 0 });
});
