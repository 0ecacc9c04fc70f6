/** The chosen person's joints on this frame. */

import { button, h, icon, spacer } from "../../common/dom.js";
import { setState } from "../actions/labels.js";
import { nameOf, order, sides } from "../state/body.js";
import { ABSENT, OCCLUDED, VISIBLE, activeJoint, currentPose, isHuman, missingJoints } from "../state/poses.js";
import { isDoubtful } from "../state/queue.js";
import { canEdit, setView, view } from "../state/view.js";
import { commandButton } from "./controls.js";

const STATES = /** @type {const} */ ([[VISIBLE, "Visible"], [OCCLUDED, "Occluded"], [ABSENT, "Out of frame"]]);

/** @param {import("../state/poses.js").Point} point @param {boolean} missing */
function status(point, missing) {
  if (!point.state) return missing ? "not placed" : "out of frame";
  const origin = isHuman(point) ? point.source : `${Math.min(Math.round(point.score * 100), 99)}%`;
  return point.state === OCCLUDED ? `occluded, ${origin}` : origin;
}

/** @type {number | null} */
let revealed = null;

/** Scroll the list when another joint becomes the active one, but not while the user scrolls it. */
export function revealActiveJoint() {
  if (revealed === activeJoint()) return;
  revealed = activeJoint();
  document.querySelector(".joints [aria-current=true]")?.scrollIntoView({ block: "nearest" });
}

export function jointsPanel() {
  const [pose, active] = [currentPose(), activeJoint()];
  const missing = missingJoints(pose);
  const rows = order.map((joint) => {
    const point = pose[joint];
    const kind = [sides[joint], ["absent", "occluded", ""][point.state], point.state && isHuman(point) ? "human" : ""];
    const said = h("span", { class: isDoubtful(point) ? "doubtful" : "muted" }, status(point, missing.includes(joint)));
    const dot = h("i", { class: `dot ${kind.join(" ")}` });
    const parts = [dot, h("span", { class: "cut" }, nameOf(joint)), spacer(), said];
    const choose = () => setView({ joint: view.joint === joint ? null : joint });
    return h("li", {}, button(parts, choose, { class: "entry", "aria-current": joint === active }));
  });
  const placing = view.placeOccluded ? OCCLUDED : VISIBLE;
  const state = active === null ? null : missing.includes(active) ? placing : pose[active].state;
  const states = STATES.map(([value, text]) =>
    button(text, () => setState(value), { "aria-pressed": value === state, disabled: active === null || !canEdit() }));
  return [
    h("ul", { class: "joints" }, rows),
    h("div", { class: "stack joint-actions" },
      h("div", { class: "segments", role: "group", "aria-label": "The joint's state" }, states),
      h("div", { class: "row" },
        commandButton("swap", [icon("swap"), "Pose"], { "aria-label": "Swap the pose's sides" }),
        commandButton("swap-pair", [icon("swap"), "Pair"], { "aria-label": "Swap the pair's sides" }),
        commandButton("clear-joint", "Unlabel"),
        commandButton("anew", "Anew"))),
  ];
}
