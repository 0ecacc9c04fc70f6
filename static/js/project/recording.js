/** Recording a new clip from the webcam. */

import { openDialog, toast } from "../common/dialog.js";
import { button, h, patch, saveCopy, select } from "../common/dom.js";
import { clock } from "../common/format.js";
import { showLivePose } from "./live-pose.js";
import { asFile, newTake } from "./takes.js";

const BITS_A_SECOND = 8e6;
const LONGEST_SECONDS = 30 * 60;

/** @type {Record<string, string>} */
const CAMERA_FAILURES = {
  NotAllowedError: "The browser was not allowed to use the camera. Allow it in the address bar, and try again.",
  NotFoundError: "No camera was found.",
  NotReadableError: "The camera cannot be started. Another program may be using it.",
};

/** @param {string} [deviceId] */
async function openCamera(deviceId) {
  if (!navigator.mediaDevices) throw new Error("Browsers lend the camera only to localhost and to HTTPS pages.");
  const video = { width: 1280, height: 720, deviceId: deviceId ? { exact: deviceId } : undefined };
  return navigator.mediaDevices.getUserMedia({ video }).catch((error) => {
    throw new Error(CAMERA_FAILURES[error.name] ?? `The camera failed: ${error.message}`);
  });
}

/** @param {MediaStream | null} stream */
const release = (stream) => stream?.getTracks().forEach((track) => track.stop());

/** Start recording. However it ends, `done` gives what was recorded. @param {MediaStream} stream */
function record(stream) {
  const recorder = new MediaRecorder(stream, { videoBitsPerSecond: BITS_A_SECOND });
  const { name, keep } = newTake();
  /** @type {Blob[]} */
  const chunks = [];
  const guard = (/** @type {Event} */ event) => event.preventDefault();
  addEventListener("beforeunload", guard);
  recorder.ondataavailable = ({ data }) => {
    if (!data.size) return;
    chunks.push(data);
    if (take.kept) keep(data).catch(() => (take.kept = false));
  };
  /** @type {Promise<File>} */
  const done = new Promise((resolve) => {
    recorder.onstop = () => {
      removeEventListener("beforeunload", guard);
      resolve(asFile(name, chunks));
    };
  });
  const take = { stop: () => recorder.stop(), done, since: performance.now(), kept: true };
  recorder.start(1000);
  return take;
}

/** @param {string} skeleton whose pose is drawn @param {(file: File) => void} add takes the recording */
export async function openRecorder(skeleton, add) {
  const video = Object.assign(h("video", { autoplay: "", playsinline: "" }), { muted: true });
  const overlay = h("canvas", { "aria-hidden": "true" });
  const [status, controls] = [h("p", { class: "muted", role: "status" }), h("div", { class: "row" })];
  const closed = new AbortController();
  /** @type {MediaStream | null} */
  let stream = null;
  /** @type {ReturnType<typeof record> | null} */
  let take = null;
  /** @type {[string, string][]} */
  let cameras = [];

  const draw = () => {
    const seconds = take ? (performance.now() - take.since) / 1000 : 0;
    const device = stream?.getVideoTracks()[0].getSettings().deviceId ?? "";
    if (seconds >= LONGEST_SECONDS) take?.stop();
    patch(controls,
      button(take ? "Stop and add the clip" : "Start recording", () => (take ? take.stop() : start()),
        { class: take ? "danger" : "primary", disabled: !stream }),
      h("span", { class: "spacer", role: "timer" }, take && clock(Math.floor(seconds))),
      take?.kept === false && h("span", { class: "bad" }, "Storage is full: a crash would lose the rest."),
      cameras.length > 1 && select(cameras, device, switchTo, { "aria-label": "Camera", disabled: Boolean(take) }));
  };
  const start = () => {
    take = stream && record(stream);
    draw();
    take?.done.then((file) => {
      video.closest("dialog")?.close();
      if (!file.size) return toast("Nothing was recorded.", { failure: true });
      add(file);
      toast(`${file.name} is being added.`, { action: ["Save a copy", () => saveCopy(file)] });
    });
  };
  const switchTo = async (/** @type {string | undefined} */ deviceId) => {
    release(stream);
    stream = null;
    try {
      video.srcObject = stream = await openCamera(deviceId);
      const devices = (await navigator.mediaDevices.enumerateDevices()).filter(({ kind }) => kind === "videoinput");
      cameras = devices.map((one, place) => [one.deviceId, one.label || `Camera ${place + 1}`]);
    } catch (error) {
      status.textContent = /** @type {Error} */ (error).message;
    }
    if (closed.signal.aborted) release(stream);
    draw();
  };

  const ticker = setInterval(draw, 250);
  const body = [h("div", { class: "viewfinder" }, video, overlay), controls, status];
  const follow = () => showLivePose(video, overlay, status, skeleton, closed.signal);
  video.addEventListener("playing", follow, { once: true });
  status.textContent = "Waiting for the camera…";
  draw();
  switchTo(undefined);
  await openDialog({ title: "Record a clip", body, wide: true });
  closed.abort();
  clearInterval(ticker);
  /** @type {ReturnType<typeof record> | null} */ (take)?.stop(); // closing the dialog keeps the recording
  release(stream);
}
