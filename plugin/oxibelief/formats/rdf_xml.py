"""Rewrite XML as plain UTF-8 without entities, which Oxigraph reads only in part and without a limit."""

from typing import IO
from xml.sax.saxutils import escape, quoteattr

from oxibelief import vocabulary as v
from oxibelief.errors import LimitError
from oxibelief.formats.inputs import File
from oxibelief.formats.xml_input import XmlReader

# Oxigraph takes time that grows with the square of the depth.
MAX_DEPTH = 5_000

# Oxigraph refuses xml:lang="", which ends an outer language. This tag stands in until the file is parsed.
NO_LANGUAGE = "x-ob-none"

_TAGGED_STRINGS = (f"{v.RDF}langString", f"{v.RDF}dirLangString")


class PlainXml(XmlReader):
    """Every tag ends on the line where it began in the original, so later errors name the right line."""

    def __init__(self, file: File, output: IO[bytes]) -> None:
        super().__init__(file)
        self._output = output
        self.prefixes: dict[str, str] = {}
        self.resets_language = False
        self._line = 1
        self._languages = [""]  # outside the root, and in each open element

    def write(self) -> None:
        self.read()
        self._output.seek(0)

    def start(self, name: str, attributes: dict[str, str]) -> None:
        self._languages.append(language := attributes.get("xml:lang", self._languages[-1]))
        depth = len(self._languages) - 1
        if depth > MAX_DEPTH:
            raise LimitError(f"{self.place}: elements nest deeper than the limit of {MAX_DEPTH:,}")
        if depth == 1:
            self.prefixes = {key[6:]: iri for key, iri in attributes.items() if key.split(":")[0] == "xmlns"}
        if language:  # it implies this datatype, which if stated makes Oxigraph drop the language
            attributes = {
                key: value
                for key, value in attributes.items()
                if not (value in _TAGGED_STRINGS and key.endswith(":datatype"))
            }
        elif attributes.pop("xml:lang", None) is not None and any(self._languages):
            attributes["xml:lang"], self.resets_language = NO_LANGUAGE, True
        pairs = "".join([f" {key}={quoteattr(value)}" for key, value in attributes.items()])
        padding = "\n" * (self.line - self._line)
        self._write(f"<{name}{pairs}{padding}>")

    def text(self, text: str) -> None:
        self._write(escape(text).replace("\r", "&#13;"))

    def end(self, name: str) -> None:
        self._languages.pop()
        self._write(f"</{name}>")

    def _write(self, text: str) -> None:
        self._line += text.count("\n")
        self.spend(self._output.write(text.encode()))
