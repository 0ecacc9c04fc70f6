"""MediaPipe Pose, as its docs use it. Run by `tracking.py` and `neural.py` in MediaPipe's own environment.

For videos, prints their frames and the seconds that they took, decoding included and loading not.
For .jpg pictures, prints a line of JSON for each: its landmarks as shares of its width and height.
"""

import json
import sys
import time

import cv2
import mediapipe

files = sys.argv[1:]
if files[0].endswith(".jpg"):
    with mediapipe.solutions.pose.Pose(static_image_mode=True) as pose:
        for file in files:
            found = pose.process(cv2.imread(file, cv2.IMREAD_COLOR_RGB)).pose_landmarks
            print(json.dumps([[point.x, point.y] for point in found.landmark] if found else None))
    sys.exit()
frames, seconds = 0, 0.0
for file in files:
    with mediapipe.solutions.pose.Pose() as pose:
        start, video = time.perf_counter(), cv2.VideoCapture(file)
        while (frame := video.read()[1]) is not None:
            pose.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB))
            frames += 1
        seconds += time.perf_counter() - start
print(frames, seconds)
