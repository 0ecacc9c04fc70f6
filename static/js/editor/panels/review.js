/** The review queue. */

import { button, h, segments } from "../../common/dom.js";
import { estimate, inOrder, reason } from "../../common/findings.js";
import { frameSpan } from "../../common/format.js";
import { span } from "../actions/navigation.js";
import { openFinding } from "../actions/review.js";
import { called } from "../state/body.js";
import { clip } from "../state/clip.js";
import { loadQueue, queue } from "../state/queue.js";
import { setView, view } from "../state/view.js";
import { commandButton, keyCap } from "./controls.js";

/** @param {import("../../common/types.js").Finding} finding */
function row(finding) {
  const person = clip.people.length > 1 && called({ number: finding.person_number });
  const who = finding.clip === clip.id ? person : finding.clip_name;
  const lines = [
    h("span", { class: `cut ${finding.message ? "bad" : ""}` }, `Frame ${finding.frame}`, who && `, ${who}`),
    h("span", { class: "muted" }, reason(finding)),
  ];
  const current = finding.person === view.person && finding.frame === view.frame;
  return h("li", {}, button(lines, () => openFinding(finding), { class: "entry two-lines", "aria-current": current }));
}

export function reviewPanel() {
  const choose = (/** @type {typeof view.queueScope} */ queueScope) => {
    setView({ queueScope });
    loadQueue();
  };
  const findings = queue ? inOrder(queue) : [];
  const updating = clip.people.some((person) => person.propagating) && h("span", { class: "muted" }, " Updating…");
  return [
    segments("Queue", [["clip", "This clip"], ["project", "All clips"]], view.queueScope, choose),
    h("p", { id: "estimate" }, queue ? `${estimate(queue)}.` : "Loading…", updating),
    h("div", { class: "row" },
      commandButton("doubtful", ["Next", keyCap("doubtful")]),
      commandButton("accept-span", `Accept ${frameSpan(...span())}`)),
    queue && !findings.length && h("p", { class: "muted" }, "No frame is worth a check."),
    h("ul", { "aria-label": "Frames to check" }, findings.map(row)),
  ];
}
