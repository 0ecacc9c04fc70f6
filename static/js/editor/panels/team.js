/** The clip's assignment in the header, and its comments. */

import { can, me } from "../../common/account.js";
import { statusPill } from "../../common/assigning.js";
import { button, h, iconButton } from "../../common/dom.js";
import { moment } from "../../common/format.js";
import { goTo } from "../actions/navigation.js";
import { approve, openComments, resolve, sendBack, submit } from "../actions/team.js";
import { clip } from "../state/clip.js";
import { view } from "../state/view.js";
import { commandIcon, divider } from "./controls.js";

export function assignmentBar() {
  if (!me.name) return [];
  const { assignment } = clip;
  if (!assignment) return [commandIcon("comment", "comment"), divider()];
  const [own, { status }] = [assignment.user === me.name, assignment];
  const handedIn = status === "submitted" || status === "approved";
  const judges = handedIn && can(own ? "admin" : "reviewer");
  return [
    !own && h("span", { id: "assignee", class: "muted cut" }, assignment.user),
    statusPill(assignment),
    commandIcon("comment", "comment"),
    own && !handedIn && button("Submit", submit, { class: clip.keyframes_done >= clip.keyframes && "primary" }),
    judges && button("Send back", sendBack),
    judges && status === "submitted" && button("Approve", approve, { class: "primary" }),
    divider(),
  ];
}

/** @param {import("../../common/types.js").Comment} comment */
function row({ id, frame, author, text, resolved, created_at }) {
  const here = frame === view.frame;
  const lines = [
    h("span", { class: "muted cut" }, `Frame ${frame} · ${author}, ${moment(created_at)}`),
    h("span", { class: here ? "whole" : "cut" }, text),
  ];
  const label = `${resolved ? "Reopen" : "Mark as done"}: the comment on frame ${frame}`;
  return h("li", { class: `row ${resolved ? "resolved" : ""}`, "data-key": id },
    button(lines, () => goTo(frame), { class: "entry two-lines", "aria-current": here }),
    iconButton(resolved ? "undo" : "check", label, () => resolve(id, !resolved)));
}

export function comments() {
  if (!clip.comments.length) return [];
  const ordered = clip.comments.toSorted((a, b) => Number(a.resolved) - Number(b.resolved));
  return [h("h3", {}, `Comments · ${openComments().length} open`), h("ul", {}, ordered.map(row))];
}

let revealed = -1;

/** Scroll to the comment of a frame that has just come on screen. */
export function revealComment() {
  if (revealed === view.frame || !clip.comments.length) return;
  revealed = view.frame;
  document.querySelector("#comments [aria-current=true]")?.scrollIntoView({ block: "nearest" });
}
