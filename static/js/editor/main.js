/**
 * The editor. `state` holds what is known, `actions` change it, `input` turns events into actions, and `draw` and
 * `panels` show it.
 */

import { post } from "../common/api.js";
import { byId, patch, segments } from "../common/dom.js";
import { clamp } from "../common/format.js";
import { sendLeftovers } from "../common/outbox.js";
import { recall } from "../common/preferences.js";
import { choosePerson, goTo } from "./actions/navigation.js";
import { openComments } from "./actions/team.js";
import { startStage } from "./draw/stage.js";
import { startTimeline } from "./draw/timeline.js";
import { listenToKeys } from "./input/keys.js";
import { listenToPointer } from "./input/pointer.js";
import { listenToTimeline } from "./input/timeline.js";
import { header, tools, transport } from "./panels/bars.js";
import { correctionPanel } from "./panels/correction.js";
import { openHelp } from "./panels/help.js";
import { hint, notices } from "./panels/hints.js";
import { historyPanel } from "./panels/history.js";
import { jointsPanel, revealActiveJoint } from "./panels/joints.js";
import { people } from "./panels/people.js";
import { reviewPanel } from "./panels/review.js";
import { comments, revealComment } from "./panels/team.js";
import { clip } from "./state/clip.js";
import { watch } from "./state/signals.js";
import { setView, view } from "./state/view.js";

const PANELS = { joints: jointsPanel, correction: correctionPanel, review: reviewPanel, history: historyPanel };
/** @type {[typeof view.tab, string][]} */
const TABS = [["joints", "Joints"], ["correction", "Correction"], ["review", "Review"], ["history", "History"]];

/**
 * @param {string} id @param {import("./state/signals.js").Topic[]} topics besides `clip` and `view`
 * @param {() => import("../common/dom.js").Child} build
 * @param {boolean} [rests] whether it is left alone during playback, when nobody could read it
 */
function mount(id, topics, build, rests = false) {
  watch(["clip", "view", ...topics], () => (rests && view.playing) || patch(byId(id), build()));
}

const query = new URLSearchParams(location.search);
if (query.get("review") === "project") setView({ reviewing: true, queueScope: "project", tab: "review" });
const left = recall("place", { media: "", person: 0 });
choosePerson(Number(query.get("person") ?? (left.media === clip.media && left.person)));
const asked = clip.assignment?.status === "sent_back" ? openComments()[0]?.frame : undefined;
goTo(Number(query.get("frame") ?? asked ?? clamp(clip.last_frame, ...clip.trim)));

startStage();
startTimeline();
mount("header", ["saving"], header);
mount("tools", ["frame"], tools, true);
mount("hint", ["frame", "poses", "queue", "camera"], hint);
mount("notices", ["frame", "saving"], notices);
mount("transport", ["frame"], transport);
mount("people", ["frame", "poses"], people, true);
mount("comments", ["frame"], comments, true);
mount("tabs", [], () => segments("Panel", TABS, view.tab, (tab) => setView({ tab })));
mount("panel", ["frame", "poses", "queue", "saving"], () => PANELS[view.tab](), true);
watch(["view", "poses", "frame"], revealActiveJoint);
watch(["frame"], revealComment);
watch(["clip"], () => {
  patch(/** @type {Element} */ (document.querySelector("h1")), clip.name);
  document.title = `${clip.name} · Posemend`;
});

listenToKeys();
listenToPointer();
listenToTimeline();
addEventListener("help", openHelp);
byId("stage").focus();
sendLeftovers(() => {}, clip);
for (const job of clip.jobs) if (job.status === "queued") post(`/jobs/${job.id}/hurry`);
