"""XML, read as a stream and with no entities."""

import re
from html import escape
from pathlib import Path
from xml.parsers import expat

from posecore.errors import InputError
from posecore.formats.text import check_bytes

MAX_DEPTH = 50


class XmlReader:
    """Subclasses take each element in `start` and `end`, and keep `depth`."""

    def __init__(self) -> None:
        self.depth = 0
        self.parser = expat.ParserCreate()

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        raise NotImplementedError

    def end(self, tag: str) -> None:
        self.depth -= 1

    def check_depth(self) -> None:
        if self.depth > MAX_DEPTH:
            raise InputError(f"its XML is nested over {MAX_DEPTH} deep")

    def read(self, path: Path) -> None:
        check_bytes(path.stat().st_size)
        parser = self.parser
        parser.StartElementHandler, parser.EndElementHandler = self.start, self.end
        parser.StartDoctypeDeclHandler = _refuse_definitions
        try:
            with path.open("rb") as file:
                while piece := file.read(2**20):
                    parser.Parse(piece)
                parser.Parse(b"", True)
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
