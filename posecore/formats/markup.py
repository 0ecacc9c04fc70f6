"""XML, read as a stream and with no entities."""

import re
from html import escape
from pathlib import Path
from xml.parsers import expat

from posecore.errors import InputError
from posecore.formats.text import check_bytes, file_pieces
from posecore.progress import Progress, no_progress

MAX_DEPTH = 50
MAX_TAG_BYTES = 16 * 2**20
"""Expat starts an unfinished tag over with every piece of the file, so a huge one takes quadratic time."""


class XmlReader:
    """Subclasses take each element in `start` and `end`, and keep `depth`."""

    def __init__(self) -> None:
        self.depth = 0
        self.parser = expat.ParserCreate(intern=None)

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        self.depth -= 1

    def catch_up(self) -> None:
        """Called after each piece of the file, for work that is quicker in bulk."""

    def check_depth(self) -> None:
        if self.depth > MAX_DEPTH:
            raise InputError(f"its XML is nested over {MAX_DEPTH} deep")

    def read(self, path: Path, progress: Progress = no_progress) -> None:
        check_bytes(size := path.stat().st_size)
        parser, done = self.parser, 0
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.StartDoctypeDeclHandler = _refuse_definitions
        try:
            for piece in file_pieces(path):
                parser.Parse(piece)
                if (done := done + len(piece)) - parser.CurrentByteIndex > MAX_TAG_BYTES:
                    raise InputError(f"line {parser.CurrentLineNumber} has a tag of over {MAX_TAG_BYTES // 2**20} MiB")
                self.catch_up()
                progress(done, size)
            parser.Parse(b"", True)
            self.catch_up()
        except InputError:
            raise
        except expat.ExpatError as error:
            raise InputError(f"not valid XML ({error})") from error
        except KeyError as error:
            cause = f"a missing attribute or an unknown value, {str(error)[:60]}"
            raise InputError(f"line {parser.CurrentLineNumber} has {cause}") from error
        except (ValueError, LookupError) as error:
            raise InputError(f"line {parser.CurrentLineNumber} cannot be read ({str(error)[:80]})") from error


def _refuse_definitions(name: str, system_id: str | None, public_id: str | None, has_definitions: int) -> None:
    if has_definitions or system_id:
        raise InputError("it has a DOCTYPE with definitions, which no label file needs; they are never expanded")


def xml_text(text: str) -> str:
    """A name as text or as an attribute's value. Control characters, which XML cannot hold, become spaces."""
    return escape(re.sub("[\x00-\x1f\ufffe\uffff]", " ", text))
