/** Everything that a key or a button can do. */

import { me } from "../../common/account.js";
import { capital, plural } from "../../common/format.js";
import { everyJoint, noun } from "../state/body.js";
import { centre, fit, pan, zoom, zoomTo } from "../state/camera.js";
import { clip } from "../state/clip.js";
import { activeJoint, currentPose } from "../state/poses.js";
import { isBehind } from "../state/saving.js";
import { zoomTimeline } from "../state/timeline.js";
import {
  canEdit, chosenPerson, isPicking, isPresent, isTrimmedOff, options, setOptions, setView, view,
} from "../state/view.js";
import { reverse } from "./history.js";
import * as labels from "./labels.js";
import * as go from "./navigation.js";
import * as people from "./people.js";
import { pause, toggleLoop, togglePlay } from "./playback.js";
import { confirmAndMoveOn, judgeCorrection, judged, nextDoubtful } from "./review.js";
import { comment } from "./team.js";

/**
 * @typedef {object} Command
 * @property {string} title
 * @property {string[]} keys the default ones
 * @property {(held: boolean) => unknown} run
 * @property {() => unknown} [when] whether it can be run now
 * @property {() => boolean} [on] for a switch, whether it is on
 * @property {boolean} [repeats] whether it runs again while its key is held
 * @property {boolean} [stops] whether it stops playback first, to act on a frame that stands still
 */

const PAN_PIXELS = 60;
const ZOOM_STEP = 1.4;
const WAYS = /** @type {const} */ ([
  ["up", "I", 0, -1], ["left", "J", -1, 0], ["down", "K", 0, 1], ["right", "L", 1, 0],
]);
const NEXT_COMPARISON = /** @type {const} */ ({ off: "overlay", overlay: "split", split: "off" });

/** @param {string} title @param {string[]} keys @param {Command["run"]} run @param {Partial<Command>} [more] */
const command = (title, keys, run, more) => ({ title, keys, run, ...more });
const repeats = { repeats: true };
const edits = { when: canEdit, stops: true };
const moves = { ...edits, ...repeats };
const onShown = { when: () => view.frame >= 0 && !view.hidden, stops: true };
const onPresent = { when: isPresent, stops: true };
const onRange = { when: () => view.range && chosenPerson() };
const onJoint = { when: () => canEdit() && activeJoint() !== null, stops: true };
const onPerson = { when: () => chosenPerson() && view.frame >= 0, stops: true };
const onFrame = { when: () => view.frame >= 0 && !isTrimmedOff(), stops: true };
const detects = { when: () => clip.detectable && onFrame.when(), stops: true };

/** @param {(person: import("../state/clip.js").Person) => unknown} run */
const withPerson = (run) => () => clip.people.filter(({ id }) => id === view.person).forEach(run);

/** @param {string} title @param {string[]} keys @param {"names" | "ghosts" | "trail" | "magnifier"} name */
const option = (title, keys, name) =>
  command(title, keys, () => setOptions({ [name]: !options[name] }), { on: () => options[name] });

/** @param {string} title @param {string[]} keys @param {"hidden" | "boxes"} name */
const toggle = (title, keys, name) =>
  command(title, keys, () => setView({ [name]: !view[name] }), { on: () => view[name] });

/** @param {string} title @param {string[]} keys @param {typeof view.tool} name @param {Partial<Command>} more */
function tool(title, keys, name, more) {
  const on = () => view.tool === name;
  return command(title, keys, () => setView({ tool: on() ? "edit" : name }), { on, ...more });
}

/** @param {string} title @param {string[]} keys @param {"accept" | "reject" | "allow"} kind */
const verdict = (title, keys, kind) =>
  command(title, keys, () => judgeCorrection(kind), { when: () => chosenPerson()?.layers.corrected && judged() });

/** @param {string} id @param {(way: string, key: string, x: number, y: number) => Command} make */
function fourWays(id, make) {
  return Object.fromEntries(WAYS.map(([way, key, x, y]) => [`${id}-${way}`, make(way, key, x, y)]));
}

/** @param {string} id @param {string} title @param {string} modifier @param {number} px @param {boolean} whole */
const nudges = (id, title, modifier, px, whole) => fourWays(id, (way, key, x, y) =>
  command(title.replace("*", way), [modifier + key], (held) => labels.nudge(x * px, y * px, whole, held), moves));

const pans = fourWays("pan", (way, _, x, y) => {
  const key = `Ctrl+Arrow${way[0].toUpperCase()}${way.slice(1)}`;
  return command(`Look ${way}`, [key], () => pan(-x * PAN_PIXELS, -y * PAN_PIXELS), repeats);
});

/** Without a pointer, the middle of the view stands for the click that picks a person. */
const confirm = () => (isPicking() ? people.pick([centre().x, centre().y, 0, 0]) : confirmAndMoveOn());

function escape() {
  if (view.tool !== "edit") setView({ tool: "edit" });
  else if (view.anew) setView({ anew: false });
  else if (view.joint !== null) setView({ joint: null });
  else if (view.range) setView({ range: null, loop: false });
  else setView({ reviewing: false });
}

const toggleAnew = () => setView({ anew: !view.anew, joint: null, tool: "edit" });

function typeFrame() {
  const input = /** @type {HTMLInputElement} */ (document.querySelector("input[name=frame]"));
  input.focus();
  input.select();
}

function cycleCompare() {
  setView({ tab: "correction" });
  go.setCompare(NEXT_COMPARISON[view.compare]);
}

/** By the heading under which the help lists them. @type {Record<string, Record<string, Command>>} */
export const groups = {
  Labelling: {
    confirm: command("Confirm and move on", ["Enter"], confirm, onShown),
    "accept-span": command("Accept the range or span", ["Shift+Enter"], () => labels.acceptRange(go.span()), onPerson),
    doubtful: command("Next doubtful frame", ["N"], nextDoubtful, { stops: true }),
    ...(me.name && { comment: command("Comment on this frame", ["Shift+N"], comment, onFrame) }),
    "previous-joint": command("Previous joint", ["W", "ArrowUp"], () => go.stepJoint(-1), repeats),
    "next-joint": command("Next joint", ["S", "ArrowDown"], () => go.stepJoint(1), repeats),
    occluded: command("Occluded or visible", ["Q"], () => labels.toggleOccluded(), onJoint),
    outside: command("Out of frame", ["O"], labels.toggleOutside, onJoint),
    anew: command("Place the pose anew", ["Shift+P"], toggleAnew, { ...edits, on: () => view.anew }),
    swap: command("Swap the pose's sides", ["X"], () => labels.swapHere(everyJoint), edits),
    "swap-pair": command("Swap the pair's sides", ["Shift+X"], () => labels.swapHere([activeJoint()]), onJoint),
    "swap-range": command("Swap sides in the range", ["Alt+X"], () => labels.swapRange(go.span()), onRange),
    "clear-joint": command("Remove the joint's label", ["Delete", "Backspace"], labels.clearJoint, onJoint),
    "clear-frame": command("Remove the frame's labels", ["Shift+Delete"], () => labels.clear(labels.here()), onPresent),
    undo: command("Undo", ["Ctrl+Z"], () => reverse("undo"), { when: () => clip.undo || isBehind() }),
    redo: command("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], () => reverse("redo"), { when: () => clip.redo || isBehind() }),
    escape: command("Let go of tool, joint or range", ["Escape"], escape),
  },
  Time: {
    previous: command("Previous frame", ["ArrowLeft", "A"], () => go.goTo(view.wanted - 1), repeats),
    next: command("Next frame", ["ArrowRight", "D"], () => go.goTo(view.wanted + 1), repeats),
    back: command("Previous stop", ["Shift+ArrowLeft", "Shift+A"], () => go.goToIfAny(go.nextStop(-1)), repeats),
    forward: command("Next stop", ["Shift+ArrowRight", "Shift+D"], () => go.goToIfAny(go.nextStop(1)), repeats),
    "previous-keyframe": command("Previous keyframe", ["E"], () => go.goToIfAny(go.nextKeyframe(-1)), repeats),
    "next-keyframe": command("Next keyframe", ["R"], () => go.goToIfAny(go.nextKeyframe(1)), repeats),
    first: command("First frame", ["Home"], () => go.goTo(clip.trim[0])),
    last: command("Last frame", ["End"], () => go.goTo(clip.trim[1])),
    "go-to": command("Go to a frame", ["G"], typeFrame, { stops: true }),
    play: command("Play or pause", ["Space"], togglePlay, { when: () => view.frame >= 0 }),
    loop: command("Loop the range or span", ["P"], toggleLoop, { on: () => view.loop }),
    "range-start": command("Range starts here", ["["], () => go.markRange(0)),
    "range-end": command("Range ends here", ["]"], () => go.markRange(1)),
    "next-clip": command("Next clip", ["PageDown"], () => go.openClip(1)),
    "previous-clip": command("Previous clip", ["PageUp"], () => go.openClip(-1)),
    "timeline-in": command("Zoom the timeline in", ["."], () => zoomTimeline(2, view.wanted)),
    "timeline-out": command("Zoom the timeline out", [","], () => zoomTimeline(0.5, view.wanted)),
  },
  Moving: {
    ...nudges("nudge", "Joint 1 px *", "", 1, false),
    ...nudges("push", "Joint 10 px *", "Shift+", 10, false),
    ...nudges("shift", "Pose 2 px *", "Alt+", 2, true),
    "move-tool": tool("Drag whole poses", ["Shift+M"], "move", edits),
  },
  [capital(plural(noun))]: {
    ...Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8, 9].map((digit) => [
      `person-${digit}`,
      command(`${capital(noun)} in row ${digit}`, [String(digit)], () => go.choosePerson(clip.people[digit - 1]?.id)),
    ])),
    "track-tool": tool("Pick whom to track", ["T"], "track", detects),
    "add-tool": tool(`Add a ${noun} by box`, ["Shift+T"], "add", detects),
    "add-person": command(`Add a ${noun} to place by hand`, [], () => people.addPerson(null)),
    find: command("Find everyone on this frame", ["Shift+F"], people.findEveryone, detects),
    enters: command("Enters here", ["{"], withPerson(people.enterHere), onPerson),
    leaves: command("Leaves here", ["}"], withPerson(people.leaveHere), onPerson),
    "skip-gap": command("Away until their next pose", ["Shift+O"], withPerson(people.skipGap), {
      when: () => isPresent() && people.gapHere(), stops: true,
    }),
  },
  Correction: {
    compare: command("Compare tracked and corrected", ["C"], cycleCompare),
    boxes: toggle("Part boxes", ["B"], "boxes"),
    "accept-correction": verdict("Accept the correction", ["Shift+C"], "accept"),
    "reject-correction": verdict("Reject the correction", ["U"], "reject"),
    "allow-correction": verdict("Stop rejecting it", ["Shift+U"], "allow"),
  },
  View: {
    "zoom-in": command("Zoom in", ["+", "="], () => zoom(ZOOM_STEP), repeats),
    "zoom-out": command("Zoom out", ["-"], () => zoom(1 / ZOOM_STEP), repeats),
    fit: command("Fit the picture", ["0"], () => [setOptions({ follow: false }), fit()]),
    "zoom-person": command(`Zoom to the ${noun}`, ["Z"], () => zoomTo(currentPose())),
    follow: command(`Follow the ${noun}`, ["F"], go.toggleFollow, { on: () => options.follow }),
    ...pans,
    hide: toggle("Hide the poses", ["H"], "hidden"),
    names: option("Joint names", ["M"], "names"),
    ghosts: option("Ghosts of the keyframes around", ["Y"], "ghosts"),
    trail: option("The joint's trail", ["V"], "trail"),
    magnifier: option("Magnifier while dragging", [], "magnifier"),
    help: command("Keys and help", ["?"], () => dispatchEvent(new Event("help"))),
  },
};

/** @type {Record<string, Command>} */
export const commands = Object.assign({}, ...Object.values(groups));

/** @param {string} id */
export const isAvailable = (id) => Boolean(commands[id].when?.() ?? !commands[id].when);

/** @param {string} id @param {boolean} [held] whether its key is being held down */
export function run(id, held = false) {
  const chosen = commands[id];
  if (!isAvailable(id) || (held && !chosen.repeats)) return;
  if (!held) labels.saveDraft();
  if (chosen.stops) pause();
  chosen.run(held);
}
