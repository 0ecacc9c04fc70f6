"""Running a .tflite model on LiteRT, from any number of threads."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from threading import Lock

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

Shape = tuple[int, ...]
_ONE_AT_A_TIME = Lock()


class Model:
    def __init__(self, content: bytes, side: int, outputs: Sequence[Shape]) -> None:
        """Only the outputs of these shapes are worked out. Raises `ValueError` unless it is such a model."""
        try:
            with _ONE_AT_A_TIME, _muted_stderr():
                Interpreter(model_content=content)  # verifies the file, which the schema's reader does not
                self._content = _pruned(content, outputs)
                first = self._interpreter()
                first.invoke()
        except (RuntimeError, TypeError) as error:
            raise ValueError(str(error)) from error
        inputs = [(tuple(one["shape"]), one["dtype"]) for one in first.get_input_details()]
        if inputs != [((1, side, side, 3), np.float32)]:
            raise ValueError(f"it does not take a picture of {side}x{side}")
        self._input = first.get_input_details()[0]["index"]
        self._outputs = [one["index"] for one in first.get_output_details()]
        self._idle: SimpleQueue[Interpreter] = SimpleQueue()
        self._idle.put(first)

    def _interpreter(self) -> Interpreter:
        interpreter = Interpreter(model_content=self._content, num_threads=1)
        interpreter.allocate_tensors()
        return interpreter

    def run(self, picture: np.ndarray, low: float) -> list[np.ndarray]:
        """The outputs for an RGB uint8 picture, whose levels are scaled to run from `low` to 1."""
        try:
            interpreter = self._idle.get_nowait()
        except Empty:
            interpreter = self._interpreter()
        levels = picture[None] * np.float32((1 - low) / 255)
        interpreter.set_tensor(self._input, levels + np.float32(low) if low else levels)
        interpreter.invoke()
        outputs = [interpreter.get_tensor(index)[0] for index in self._outputs]
        self._idle.put(interpreter)
        return outputs


def _pruned(content: bytes, outputs: Sequence[Shape]) -> bytes:
    """The model with just those outputs, in that order, and without the layers that only others need."""
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    graph = model.subgraphs[0]
    by_shape = {tuple(graph.tensors[index].shape[1:]): index for index in graph.outputs}
    if missing := [shape for shape in outputs if shape not in by_shape]:
        raise ValueError(f"it has no output of shape {missing[0]}")
    graph.outputs = [by_shape[shape] for shape in outputs]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            kept.append(operator)
            needed.update(operator.inputs)
    graph.operators, model.signatureDefs = kept[::-1], None
    builder = flatbuffers.Builder(len(content))
    builder.Finish(model.Pack(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """LiteRT's C++ announces its first interpreter there, and has no setting against it."""
    saved, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    try:
        os.dup2(nowhere, 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
        os.close(nowhere)
