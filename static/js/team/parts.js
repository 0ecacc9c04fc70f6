/** What the team's and the account's pages are built of. */

import { h, keyframesBar } from "../common/dom.js";
import { keyframesDone } from "../common/format.js";

/** @import {Child} from "../common/dom.js" */

export const SHORTEST_PASSWORD = 12;

/** @param {string[]} headings @param {{key: string | number, cells: Child[], faded?: boolean}[]} rows */
export function table(headings, rows) {
  const heading = (/** @type {string} */ text) => (text ? h("th", { scope: "col" }, text) : h("td"));
  return h("table", {},
    h("thead", {}, h("tr", {}, headings.map(heading))),
    h("tbody", {}, rows.map(({ key, cells, faded }) =>
      h("tr", { "data-key": key, class: faded && "muted" }, cells.map((cell) => h("td", {}, cell))))));
}

export const newPassword = () => h("input", {
  type: "password", required: true, minlength: SHORTEST_PASSWORD, maxlength: 256, autocomplete: "new-password",
});

/** @param {import("../common/types.js").Work} work */
export const workDone = (work) => h("span", { class: "row" }, keyframesBar(work), keyframesDone(work));
