"""Writing H.264 video."""

from fractions import Fraction
from pathlib import Path

import av
from av import VideoFrame
from av.video.frame import PictureType
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter


class Encoder:
    """Writes frames to an MP4 file at a constant rate. All take the size and colour matrix of the first."""

    def __init__(self, path: Path, fps: int | Fraction, x264_options: dict[str, str]) -> None:
        self._container = av.open(f"file:{path.absolute()}", "w", format="mp4")
        self._stream = self._container.add_stream("libx264", rate=fps, options=x264_options)
        self._tick = 1 / Fraction(fps)
        self._converter = VideoReformatter()
        self._count = 0

    def write(self, frame: VideoFrame) -> None:
        """Add a frame. Its timestamp is overwritten."""
        codec = self._stream.codec_context
        if not self._count:
            codec.width, codec.height = frame.width, frame.height
            codec.pix_fmt = "yuv444p" if frame.width % 2 or frame.height % 2 else "yuv420p"
            codec.thread_type = "FRAME"
        is_rgb = frame.format.is_rgb or frame.format.has_palette
        frame = self._converter.reformat(
            frame,
            codec.width,
            codec.height,
            codec.pix_fmt,
            dst_colorspace=Colorspace.ITU601 if is_rgb else None,
            dst_color_range=ColorRange.MPEG,
            threads=1,
        )
        if not self._count:
            codec.colorspace, codec.color_range = frame.colorspace, ColorRange.MPEG
        frame.pts, frame.time_base, frame.pict_type = self._count, self._tick, PictureType.NONE
        try:
            self._container.mux(self._stream.encode(frame))
        except OSError:
            self._count = 0  # finishing the file would fail too, with an error that hides this one
            raise
        self._count += 1

    def close(self) -> None:
        with self._container:
            if self._count:
                self._container.mux(self._stream.encode(None))
