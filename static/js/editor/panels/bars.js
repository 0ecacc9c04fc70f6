/** The header, the view tools, and the transport under the stage. */

import { can, me } from "../../common/account.js";
import { openAssign } from "../../common/assigning.js";
import { openClipSettings, openSkeletonSwitch, openTrim } from "../../common/clip-dialogs.js";
import { openMenu, openPopover } from "../../common/dialog.js";
import {
  button, byId, field, h, icon, iconButton, keyframesBar, patch, select, spacer, withValue,
} from "../../common/dom.js";
import { openExport } from "../../common/export.js";
import { clock, count, keyframesDone } from "../../common/format.js";
import { openImport } from "../../common/import-labels.js";
import { openSkeletonEditor } from "../../common/skeleton-editor.js";
import { acceptRange, clear, swapRange } from "../actions/labels.js";
import { goTo, markRange, openClip, span } from "../actions/navigation.js";
import { setPresence } from "../actions/people.js";
import { SPEEDS } from "../actions/playback.js";
import { noun } from "../state/body.js";
import { clip } from "../state/clip.js";
import { sync, trouble } from "../state/news.js";
import { outbox, save, saved } from "../state/saving.js";
import { chosenPerson, isPicking, setView, view } from "../state/view.js";
import { commandButton, commandIcon, divider, keyCap } from "./controls.js";
import { assignmentBar } from "./team.js";
import { asideButton } from "./unsaved.js";

function savedIndicator() {
  const waiting = outbox.waiting.length;
  const unsaved = outbox.aside.length + (outbox.trouble ? waiting : 0);
  const [state, picture, text] = unsaved
    ? ["unsaved", "warning", `${count(unsaved, "edit")} not saved yet`]
    : waiting ? ["saving", "more", "Saving…"] : ["saved", "check", trouble ? "Saved, offline" : "Saved"];
  return h("span", { id: "saved", "data-state": state }, icon(picture), text);
}

async function editSkeletons() {
  await saved();
  const name = await openSkeletonEditor(clip.skeleton);
  await sync();
  if (name && name !== clip.skeleton) await openSkeletonSwitch(clip, save, name);
}

export function header() {
  const manages = can("reviewer");
  const ownsLabels = manages && !clip.blind_pass_of;
  const menu = (/** @type {Event} */ event) => openMenu(event, [
    manages && ["Name and stride…", () => openClipSettings(clip, save)],
    manages && ["Trim…", () => openTrim(clip, save)],
    ownsLabels && Boolean(me.name) && ["Assign…", () => openAssign({ clip }, sync)],
    ownsLabels && ["Import labels…", () => saved().then(() => openImport(clip, sync))],
    ownsLabels && ["Switch the skeleton…", () => openSkeletonSwitch(clip, save)],
    can("admin") && ["Edit the skeleton…", editSkeletons],
    ["Next clip", () => openClip(1)],
    ["Previous clip", () => openClip(-1)],
  ]);
  return [
    savedIndicator(),
    asideButton(),
    spacer(),
    h("span", { id: "done", class: "row muted" }, keyframesBar(clip), keyframesDone(clip)),
    divider(),
    ...assignmentBar(),
    commandIcon("undo", "undo"),
    commandIcon("redo", "redo"),
    divider(),
    button(["Clip", icon("down")], menu, { class: "quiet" }),
    h("a", { class: "button quiet tight", title: "Scores", href: `/scores?clip=${clip.id}` }, icon("chart"), "Scores"),
    ownsLabels && button([icon("download"), "Export"], () => saved().then(() => openExport(clip, sync)),
      { class: "tight", title: "Export" }),
    commandIcon("help", "help"),
  ];
}

/** @param {Event} event */
function openPictureSettings(event) {
  const body = h("div", { class: "stack picture-settings" });
  const set = (/** @type {Partial<typeof view>} */ change) => {
    setView(change);
    draw();
  };
  const slider = (/** @type {"brightness" | "contrast"} */ name) => h("input", {
    type: "range", min: 0.4, max: 3, step: 0.05, value: view[name], oninput: withValue((to) => set({ [name]: +to })),
  });
  const draw = () => patch(body,
    field("Brightness", slider("brightness")),
    field("Contrast", slider("contrast")),
    button("Reset", () => set({ brightness: 1, contrast: 1 })));
  draw();
  openPopover(event, body);
}

export function tools() {
  const adjusted = view.brightness !== 1 || view.contrast !== 1;
  return [
    commandIcon("zoom-in", "add"),
    commandIcon("zoom-out", "minus"),
    commandIcon("fit", "fit"),
    commandIcon("follow", "follow"),
    divider(),
    commandIcon("move-tool", "move"),
    commandIcon("magnifier", "magnifier"),
    divider(),
    commandIcon("names", "names"),
    commandIcon("ghosts", "ghost"),
    commandIcon("trail", "trail"),
    commandIcon("hide", "hide"),
    iconButton("sun", "Brightness and contrast", openPictureSettings, { "aria-pressed": adjusted }),
  ];
}

/** @param {Event} event */
function openRangeMenu(event) {
  const [range, person] = [span(), chosenPerson()];
  const ready = Boolean(view.range && person);
  const presence = (/** @type {boolean} */ present) => () => person && setPresence(person, range, present);
  openMenu(event, [
    ["Range starts here", () => markRange(0)],
    ["Range ends here", () => markRange(1)],
    ["Accept the poses", () => acceptRange(range), ready],
    ["Swap left and right", () => swapRange(range), ready],
    ["Remove the labels", () => clear(range), ready],
    [`The ${noun} is away`, presence(false), ready],
    [`The ${noun} is present`, presence(true), ready],
    can("reviewer") && ["Trim the clip to it…", () => openTrim(clip, save, range), Boolean(view.range)],
    ["No range", () => setView({ range: null, loop: false }), Boolean(view.range)],
  ]);
}

export function transport() {
  const frame = h("input", {
    type: "number", name: "frame", "aria-label": "Frame", min: 0, max: clip.frames - 1, value: view.wanted,
    onchange: withValue((value) => value && goTo(Number(value))),
    onkeydown: (/** @type {KeyboardEvent} */ event) => void (event.key === "Enter" && byId("stage").focus()),
  });
  const speeds = SPEEDS.map((speed) => /** @type {[number, string]} */ ([speed, `${speed}×`]));
  const confirm = view.compare === "split" ? "Accept correction" : isPicking() ? "Pick" : "Confirm";
  return [
    commandIcon("previous-keyframe", "key-previous"),
    commandIcon("previous", "previous"),
    commandIcon("play", view.playing ? "pause" : "play"),
    commandIcon("next", "next"),
    commandIcon("next-keyframe", "key-next"),
    divider(),
    frame,
    h("span", { class: "muted" }, `/ ${clip.frames - 1} · ${clock(view.wanted / clip.fps, 2)}`),
    divider(),
    select(speeds, view.speed, (speed) => setView({ speed: Number(speed) }), { "aria-label": "Speed" }),
    commandIcon("loop", "loop"),
    button([view.range ? `Range ${view.range.join("–")}` : "Range", icon("down")], openRangeMenu, { class: "quiet" }),
    spacer(),
    commandIcon("timeline-out", "minus"),
    commandIcon("timeline-in", "add"),
    divider(),
    commandButton("confirm", [confirm, keyCap("confirm")], { class: "primary" }),
  ];
}
