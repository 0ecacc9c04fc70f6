"""MediaPipe Pose on a video, as its docs use it. Run by `tracking.py` in MediaPipe's own environment.

Prints the frames and the seconds that they took, decoding included and loading not.
"""

import sys
import time

import cv2
import mediapipe

with mediapipe.solutions.pose.Pose() as pose:
    start, frames = time.perf_counter(), 0
    video = cv2.VideoCapture(sys.argv[1])
    while (frame := video.read()[1]) is not None:
        pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
        frames += 1
    print(frames, time.perf_counter() - start)
