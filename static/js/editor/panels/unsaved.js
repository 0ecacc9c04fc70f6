/** Edits that the server does not take, and the ways on. */

import { openDialog, openPopover } from "../../common/dialog.js";
import { button, h, saveCopy } from "../../common/dom.js";
import { count, frameSpan } from "../../common/format.js";
import { outbox, setAside } from "../state/saving.js";

/** @import {Entry} from "../../common/outbox.js" */

/** @param {Entry} entry */
function described({ operation: { type, frame, first = frame, last = frame } }) {
  return `“${type.replace("_", " ")}”${first === undefined ? "" : ` on ${frameSpan(first, last)}`}`;
}

const copyButton = () => button("Save a copy", () => saveCopy(outbox.copy()));

/** @param {Entry} stuck */
export function stuckEdit(stuck) {
  const { waiting, trouble } = outbox;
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

/** In the header, as a notice would cover the picture while the work goes on. */
export const asideButton = () => outbox.aside.length > 0 && button("Set aside…", openAside, { class: "tight" });

/** @param {Event} event */
function openAside(event) {
  const { aside } = outbox;
  const edits = aside.length === 1 ? `your edit ${described(aside[0])}` : count(aside.length, "edit");
  const discard = () => openDialog({
    title: "Discard what was set aside?",
    body: h("p", {}, `This removes ${edits} from this browser. It cannot be undone.`),
    action: "Discard",
    danger: true,
    submit: () => outbox.discardAside(),
  });
  const actions = h("div", { class: "row", onclick: () => popover.hidePopover() },
    button("Send again", () => outbox.sendAside()),
    copyButton(),
    button("Discard…", discard));
  const popover = openPopover(event, h("div", { class: "stack set-aside" },
    h("p", {}, `Set aside in this browser: ${edits}.`), actions));
}
