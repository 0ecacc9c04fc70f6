/** Dialogs, menus and toasts. */

import { ApiError } from "./api.js";
import { button, byId, h, iconButton } from "./dom.js";

const TOAST_MILLISECONDS = 5000;

/**
 * Show a modal dialog. If `submit` throws, the dialog stays open and shows the message.
 * @param {object} options
 * @param {string} options.title
 * @param {import("./dom.js").Child} options.body
 * @param {string} [options.action] the main button's caption; without one there is only Close
 * @param {() => unknown} [options.submit]
 * @param {boolean} [options.danger]
 * @param {boolean} [options.wide]
 * @returns {Promise<boolean>} once it has closed, whether it was submitted
 */
export function openDialog({ title, body, action, submit, danger, wide }) {
  const failure = h("p", { class: "bad", role: "alert" });
  const main = h("button", { class: danger ? "danger" : "primary" }, action);
  const busy = h("div", { class: "busy late" }, h("progress", { "aria-label": "Working" }));
  const onsubmit = async (/** @type {Event} */ event) => {
    event.preventDefault();
    main.disabled = true;
    failure.textContent = "";
    form.append(busy);
    try {
      await submit?.();
      dialog.close("submitted");
    } catch (error) {
      failure.textContent = /** @type {Error} */ (error).message;
    }
    main.disabled = false;
    busy.remove();
  };
  const close = button(action ? "Cancel" : "Close", () => dialog.close());
  const form = h("form", { onsubmit },
    h("h2", {}, title),
    h("div", { class: "dialog-body stack" }, body),
    h("div", { class: "dialog-actions row" }, failure, close, action && main));
  const dialog = h("dialog", { class: wide && "wide", "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "submitted");
    };
  });
}

/** Open a panel under the button that was pressed. @param {Event} event @param {import("./dom.js").Child} content */
export function openPopover(event, content) {
  const anchor = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
  const popover = h("div", { class: "menu", popover: "auto" }, content);
  popover.addEventListener("toggle", () => popover.matches(":popover-open") || popover.remove());
  document.body.append(popover);
  popover.querySelector("button:enabled, input")?.setAttribute("autofocus", "");
  popover.showPopover();
  const fitsBelow = anchor.bottom + popover.offsetHeight + 8 < innerHeight;
  popover.style.left = `${Math.max(8, anchor.right - popover.offsetWidth)}px`;
  popover.style.top = `${fitsBelow ? anchor.bottom + 4 : Math.max(8, anchor.top - popover.offsetHeight - 4)}px`;
  return popover;
}

/** @param {Event} event @param {([caption: string, run: () => unknown, enabled?: boolean] | false)[]} items */
export function openMenu(event, items) {
  const entries = items.filter((item) => item !== false).map(([caption, run, enabled = true]) => {
    const choose = () => {
      menu.hidePopover();
      run();
    };
    return button(caption, choose, { class: "entry", disabled: !enabled });
  });
  const menu = openPopover(event, entries);
  menu.onkeydown = (pressed) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[pressed.key];
    if (!step) return;
    pressed.preventDefault();
    const enabled = entries.filter((entry) => !entry.disabled);
    enabled.at((enabled.findIndex((entry) => entry === document.activeElement) + step) % enabled.length)?.focus();
  };
}

/** @param {string} message @param {{failure?: boolean, action?: [string, () => unknown]}} [options] */
export function toast(message, { failure, action } = {}) {
  const act = () => {
    note.remove();
    action?.[1]();
  };
  /** @type {HTMLElement} */
  const note = h("div", { class: `toast card row ${failure ? "failure" : ""}` },
    h("span", {}, message),
    action && button(action[0], act),
    iconButton("close", "Dismiss", () => note.remove()));
  clearToasts(note.textContent);
  byId("toasts").append(note);
  setTimeout(() => note.remove(), TOAST_MILLISECONDS * (failure || action ? 3 : 1));
}

/** Failures stay, unless they say the same. @param {string | null} [words] */
export function clearToasts(words) {
  for (const old of [...byId("toasts").children]) {
    if (!old.matches(".failure") || old.textContent === words) old.remove();
  }
}

// A refused call that no caller deals with is shown, so that no button fails in silence.
addEventListener("unhandledrejection", (event) => {
  if (!(event.reason instanceof ApiError)) return;
  event.preventDefault();
  toast(event.reason.message, { failure: true });
});
