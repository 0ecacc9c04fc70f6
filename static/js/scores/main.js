/** The score page, of a clip or of the project. */

import { get, post, send } from "../common/api.js";
import "../common/dialog.js";
import { button, byId, h, patch } from "../common/dom.js";
import { activeLine, finished } from "../common/jobs.js";
import { sections, source } from "./sections.js";

/** @import {Job} from "../common/types.js" */
/** @import {Report} from "./types.js" */

const CLIPS_AT_ONCE = 50;

const page = byId("scores");
/** @type {Record<string, number>} */
const scope = page.dataset.clip ? { clip: Number(page.dataset.clip) } : {};
const notice = h("section", { class: "card row", role: "status" });

/** @param {Report} report @param {"waiting" | "too_few_keyframes"} state */
function layersThatAre(report, state) {
  return [...new Set(Object.values(report.tracks).flatMap((track) => track[state]))].join(" and ");
}

/** @param {Job} job */
async function follow(job) {
  const cancel = () => send("DELETE", `/jobs/${job.id}`);
  const show = (/** @type {Job} */ now) => patch(notice,
    h("div", { class: "spacer" }, activeLine(now, "Holding each keyframe out in turn")),
    button("Cancel", cancel));
  await finished(job, show).finally(load);
}

/** What is not scored yet, and what to do about it. @param {Report} report */
function unscored(report) {
  const [waiting, tooFew] = [layersThatAre(report, "waiting"), layersThatAre(report, "too_few_keyframes")];
  if (waiting) {
    const why = "They learn from your labels, so they must be run again with each keyframe held out.";
    return [
      h("p", { class: "spacer" }, `The ${waiting} poses are not scored on the latest labels. ${why}`),
      button("Score them", () => post("/scores", scope).then(follow), { class: "primary" }),
    ];
  }
  return tooFew ? [h("p", {}, `The ${tooFew} poses of a person with only one keyframe cannot be scored.`)] : [];
}

/** A large project is scored by a job, which shows progress. @returns {Promise<Report>} */
async function fetchReport() {
  source.delete("job");
  if (scope.clip || (await get("/project", { limit: 0 })).counts.kept <= CLIPS_AT_ONCE) return get("/scores", scope);
  const show = (/** @type {Job} */ now) => page.replaceChildren(h("section", { class: "card" }, activeLine(now)));
  const job = await finished(await post("/scores/report"), show);
  source.set("job", String(job.id));
  return /** @type {Report} */ (job.result);
}

async function load() {
  const report = await fetchReport().catch((error) => {
    page.replaceChildren(h("p", { class: "bad", role: "alert" }, `There are no scores. ${error.message}.`));
  });
  if (!report) return;
  const advice = !Object.keys(report.tracks).length
    && h("p", { class: "muted" }, "Confirm or fix a few keyframes first.");
  const content = report.message
    ? [h("div", { class: "card empty" }, h("h2", {}, report.message), advice)]
    : sections(report);
  patch(notice, unscored(report));
  notice.hidden = !notice.hasChildNodes() && !report.job;
  page.replaceChildren(notice, ...content);
  if (report.job) follow(report.job);
}

load();
