/** Sending files to the server, as one upload. */

import { me } from "./account.js";
import { ApiError, NO_ANSWER, post, send } from "./api.js";

/**
 * Returns the upload's name. One that fails or is aborted is removed from the server.
 * @param {File[]} files @param {(share: number) => void} onProgress from 0 to 1 @param {AbortSignal} signal
 * @returns {Promise<string>}
 */
export async function sendFiles(files, onProgress, signal) {
  const size = files.reduce((sum, file) => sum + file.size, 0) || 1;
  const { upload } = await post("/uploads");
  let sent = 0;
  try {
    for (const file of files) {
      const path = `/uploads/${upload}?${new URLSearchParams({ name: file.name })}`;
      await putFile(path, file, (bytes) => onProgress((sent + bytes) / size), signal);
      onProgress((sent += file.size) / size);
    }
  } catch (error) {
    await dropUpload(upload);
    throw error;
  }
  return upload;
}

/** It never fails, as it must not hide why the upload is dropped. @param {string} upload */
export const dropUpload = (upload) => send("DELETE", `/uploads/${upload}`).catch(() => {});

/**
 * Only XMLHttpRequest reports an upload's progress.
 * @param {string} path @param {Blob} file @param {(bytes: number) => void} onProgress @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
function putFile(path, file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const call = new XMLHttpRequest();
    const abort = () => call.abort();
    signal.addEventListener("abort", abort);
    call.open("PUT", `/api${path}`);
    call.setRequestHeader("X-CSRF-Token", me.csrf);
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress(event.loaded);
    call.onloadend = () => {
      signal.removeEventListener("abort", abort);
      if (call.status >= 200 && call.status < 300) resolve();
      else reject(new ApiError(call.response?.message ?? (call.statusText || NO_ANSWER), call.status));
    };
    call.send(file);
  });
}
