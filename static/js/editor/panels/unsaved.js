/** What the notices say of edits that the server does not take, and the ways on. */

import { openDialog } from "../../common/dialog.js";
import { button, h, saveCopy } from "../../common/dom.js";
import { count, frameSpan } from "../../common/format.js";
import { outbox, setAside } from "../state/saving.js";

/** @param {import("../../common/outbox.js").Entry} entry */
function described({ operation: { type, frame, first = frame, last = frame } }) {
  return `“${type.replace("_", " ")}”${first === undefined ? "" : ` on ${frameSpan(first, last)}`}`;
}

const copyButton = () => button("Save a copy", () => saveCopy(outbox.copy()));

export function stuckEdit() {
  const { stuck, waiting, trouble } = outbox;
  if (!stuck) return null;
  const behind = waiting.length - 1;
  return [
    h("span", {}, h("b", { class: "bad" }, "Not saved. "),
      `The server does not take your edit ${described(stuck)}: ${trouble}. It is kept here, and tried again.`,
      behind > 0 && ` It holds up ${count(behind, "later edit")}.`),
    button("Set it aside", () => setAside([stuck])),
    behind > 0 && button("Set all aside", () => setAside([...outbox.waiting])),
    copyButton(),
  ];
}

export function editsAside() {
  const { aside } = outbox;
  if (!aside.length) return null;
  const edits = aside.length === 1 ? `your edit ${described(aside[0])}` : count(aside.length, "edit");
  const discard = () => openDialog({
    title: "Discard what was set aside?",
    body: h("p", {}, `This removes ${edits} from this browser. It cannot be undone.`),
    action: "Discard",
    danger: true,
    submit: () => outbox.discardAside(),
  });
  return [
    h("span", {}, `Set aside in this browser: ${edits}.`),
    button("Send again", () => outbox.sendAside()),
    copyButton(),
    button("Discard…", discard),
  ];
}
