"""Rewrite XML as plain UTF-8 without entities, which Oxigraph reads only in part and without a limit."""

import os
from typing import IO, NoReturn
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from oxibelief import vocabulary as v
from oxibelief.errors import InputError, LimitError
from oxibelief.formats.inputs import MB, File

MAX_ENTITY_GROWTH = 10
ALWAYS_ALLOWED_MB = 8

# Oxigraph takes time that grows with the square of the depth.
MAX_DEPTH = 5_000

_TAGGED_STRINGS = (f"{v.RDF}langString", f"{v.RDF}dirLangString")
_EXPAT_LIMIT = expat.errors.codes[expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH]


class PlainXml:
    """Every tag ends on the line where it began in the original, so later errors name the right line."""

    def __init__(self, file: File, output: IO[bytes]) -> None:
        self._file = file
        self._output = output
        self._room = ALWAYS_ALLOWED_MB * MB + MAX_ENTITY_GROWTH * file.content.seek(0, os.SEEK_END)
        self.prefixes: dict[str, str] = {}
        self._line = 1
        self._languages = [""]  # outside the root, and in each open element
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.CharacterDataHandler = lambda text: self._write(escape(text).replace("\r", "&#13;"))
        self._parser.ExternalEntityRefHandler = lambda _context, _base, address, _id: self._external(address)
        self._parser.SkippedEntityHandler = lambda name, _is_parameter: self._external(name)

    def write(self) -> None:
        self._file.content.seek(0)
        try:
            self._parser.ParseFile(self._file.content)
        except expat.ExpatError as error:
            if error.code == _EXPAT_LIMIT:
                self._too_large()
            raise InputError(f"{self._place()}: bad XML: {expat.ErrorString(error.code)}") from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise InputError(f"{self._place()}: {error}; save the file as UTF-8") from None
        self._output.seek(0)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._languages.append(language := attributes.get("xml:lang", self._languages[-1]))
        depth = len(self._languages) - 1
        if depth > MAX_DEPTH:
            raise LimitError(f"{self._place()}: elements nest deeper than the limit of {MAX_DEPTH:,}")
        if depth == 1:
            self.prefixes = {key[6:]: iri for key, iri in attributes.items() if key.split(":")[0] == "xmlns"}
        if language:  # it implies this datatype, which if stated makes Oxigraph drop the language
            attributes = {
                key: value
                for key, value in attributes.items()
                if not (value in _TAGGED_STRINGS and key.endswith(":datatype"))
            }
        pairs = "".join([f" {key}={quoteattr(value)}" for key, value in attributes.items()])
        padding = "\n" * (self._parser.CurrentLineNumber - self._line)
        self._write(f"<{name}{pairs}{padding}>")

    def _end(self, name: str) -> None:
        self._languages.pop()
        self._write(f"</{name}>")

    def _write(self, text: str) -> None:
        self._line += text.count("\n")
        self._room -= self._output.write(text.encode())
        if self._room < 0:
            self._too_large()

    def _place(self) -> str:
        return f"{self._file.name}, line {self._parser.CurrentLineNumber}"

    def _too_large(self) -> NoReturn:
        raise LimitError(
            f"{self._place()}: its XML entities expand past the limit of "
            f"{ALWAYS_ALLOWED_MB} MB plus {MAX_ENTITY_GROWTH} times the file's size"
        )

    def _external(self, entity: str | None) -> NoReturn:
        raise InputError(
            f"{self._place()}: the entity {entity} is external and is not fetched; declare it in the file"
        )
