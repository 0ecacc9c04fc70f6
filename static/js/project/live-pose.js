/** The pose over the webcam's picture. One frame at a time goes to the server, so the pose never falls behind. */

import { post, request, send } from "../common/api.js";
import { h } from "../common/dom.js";
import { COLOURS, boneSide, sidesOf } from "../common/sides.js";

/** @import {Skeleton} from "../common/types.js" */

const LONGEST_SIDE = 640;

/**
 * Until `signal` is aborted. A failure is told in `status`, and does not disturb the recording.
 * @param {HTMLVideoElement} video @param {HTMLCanvasElement} overlay @param {HTMLElement} status
 * @param {string} skeleton @param {AbortSignal} signal
 */
export async function showLivePose(video, overlay, status, skeleton, signal) {
  const still = h("canvas");
  let path = "";
  try {
    status.textContent = "Starting the tracker…";
    const { live, body } = await post("/live", { skeleton });
    path = `/live/${live}`;
    while (!signal.aborted) {
      await new Promise((resolve) => {
        video.requestVideoFrameCallback(resolve);
        setTimeout(resolve, 1000); // a hidden tab shows no frames
      });
      if (signal.aborted || !video.videoWidth) continue;
      const options = { body: await snapshot(video, still), headers: { "Content-Type": "image/jpeg" } };
      const { joints, tracker } = await (await request("POST", `${path}/frames`, options)).json();
      drawPose(overlay, still, body, joints);
      const words = Object.keys(joints).length ? `Following with ${tracker}.` : "Nobody is in view.";
      if (status.textContent !== words) status.textContent = words;
    }
  } catch (error) {
    overlay.width = 0;
    status.textContent = `There is no live pose, but you can record. ${/** @type {Error} */ (error).message}.`;
  }
  if (path) await send("DELETE", path);
}

/** @param {HTMLVideoElement} video @param {HTMLCanvasElement} still @returns {Promise<Blob | null>} */
function snapshot(video, still) {
  const scale = Math.min(1, LONGEST_SIDE / Math.max(video.videoWidth, video.videoHeight));
  [still.width, still.height] = [Math.round(video.videoWidth * scale), Math.round(video.videoHeight * scale)];
  still.getContext("2d", { willReadFrequently: true })?.drawImage(video, 0, 0, still.width, still.height);
  return new Promise((resolve) => still.toBlob(resolve, "image/jpeg", 0.85));
}

/**
 * @param {HTMLCanvasElement} overlay @param {{width: number, height: number}} picture that the joints are on
 * @param {Skeleton} body @param {Record<string, [x: number, y: number, chance: number]>} joints
 */
function drawPose(overlay, picture, body, joints) {
  [overlay.width, overlay.height] = [2 * picture.width, 2 * picture.height];
  const context = /** @type {CanvasRenderingContext2D} */ (overlay.getContext("2d"));
  const points = body.joints.map(({ name }) => (Object.hasOwn(joints, name) ? joints[name] : null));
  const sides = sidesOf(body);
  context.setTransform(2, 0, 0, 2, 1, 1);
  context.lineCap = "round";
  for (const [a, b] of [...body.bones, ...points.map((_, joint) => [joint, joint])]) {
    const [from, to] = [points[a], points[b]];
    if (!from || !to) continue;
    context.lineWidth = a === b ? 7 : 2.5;
    context.strokeStyle = COLOURS[boneSide(sides[a], sides[b])];
    context.beginPath();
    context.moveTo(from[0], from[1]);
    context.lineTo(to[0] + 0.01, to[1]); // a line of no length is not drawn
    context.stroke();
  }
}
