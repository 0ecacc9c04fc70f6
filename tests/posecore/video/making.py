"""Videos with each frame's number drawn into it."""

from fractions import Fraction

import av
import numpy as np

BITS = 8
X264 = {"codec": "libx264", "g": "10", "bf": "3", "x264-params": "b-adapt=0:scenecut=0"}
OPEN_GOP = X264 | {"x264-params": "b-adapt=0:scenecut=0:open-gop=1"}


def numbered(number, width=128, height=64):
    """The number in binary as black and white blocks, over noise that moves."""
    picture = np.roll(np.random.default_rng(0).integers(90, 160, (height, width, 3), np.uint8), number, axis=1)
    picture[: height // 2] = (255 * (number >> np.arange(width) * BITS // width & 1))[:, None]
    return picture


def number_in(picture):
    height, width, _ = picture.shape
    blocks = picture[height // 4, (2 * np.arange(BITS) + 1) * width // (2 * BITS), 1] > 127
    return int(blocks @ (1 << np.arange(BITS)))


def write_video(path, frames=40, *, settings=X264, stamps=None, size=(128, 64), muxer=None, prepare=None):
    """`frames` is a count or a list of pictures; `stamps` are in 25ths of a second."""
    settings = dict(settings)
    pictures = (numbered(number, *size) for number in range(frames)) if isinstance(frames, int) else frames
    with av.open(str(path), "w", options=muxer) as container:
        codec, pixels = settings.pop("codec"), settings.pop("pixels", "yuv420p")
        stream = container.add_stream(codec, rate=25, options=settings)
        encoder = stream.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = *size, pixels
        if prepare:
            prepare(stream)
        for number, picture in enumerate(pictures):
            frame = picture if isinstance(picture, av.VideoFrame) else av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = number if stamps is None else int(stamps[number]), Fraction(1, 25)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def remux(source, path, change):
    """Copy packets without decoding. `change(number, packet)` edits one, or drops it by returning False."""
    with av.open(str(source)) as original, av.open(str(path), "w") as copy:
        stream = copy.add_stream_from_template(original.streams.video[0])
        for number, packet in enumerate(original.demux(video=0)):
            if packet.size and change(number, packet) is not False:
                packet.stream = stream
                copy.mux(packet)
    return path
