"""Read XML in its declared encoding, with a limit on entities, and with nothing fetched."""

import codecs
import os
import re
from abc import ABC, abstractmethod
from functools import partial
from typing import NoReturn
from xml.parsers import expat

from oxibelief.errors import InputError, LimitError
from oxibelief.formats.inputs import MB, File

MAX_ENTITY_GROWTH = 10
ALWAYS_ALLOWED_MB = 8

_DECLARATION = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
_EXPAT_LIMIT = expat.errors.codes[expat.errors.XML_ERROR_AMPLIFICATION_LIMIT_BREACH]


class XmlReader(ABC):
    def __init__(self, file: File) -> None:
        self._file = file
        self._room = ALWAYS_ALLOWED_MB * MB + MAX_ENTITY_GROWTH * file.content.seek(0, os.SEEK_END)
        self._parser = expat.ParserCreate()
        self._parser.buffer_text = True
        self._parser.StartElementHandler = self.start
        self._parser.EndElementHandler = self.end
        self._parser.CharacterDataHandler = self.text
        self._parser.ExternalEntityRefHandler = lambda _context, _base, address, _id: self._external(address)
        self._parser.SkippedEntityHandler = lambda name, _is_parameter: self._external(name)

    @abstractmethod
    def start(self, name: str, attributes: dict[str, str]) -> None: ...

    @abstractmethod
    def text(self, text: str) -> None: ...

    @abstractmethod
    def end(self, name: str) -> None: ...

    @property
    def line(self) -> int:
        return self._parser.CurrentLineNumber

    @property
    def place(self) -> str:
        return f"{self._file.name}, line {self.line}"

    def read(self) -> None:
        content = self._file.content
        content.seek(0)
        declared = _DECLARATION.match(content.read(200))
        encoding = declared[1].decode() if declared else self._file.encoding
        content.seek(0)
        try:
            b"<".decode(encoding, "ignore")  # refuses a codec that is not for text
            # Expat itself decodes no encoding with several bytes to a character but Unicode's.
            for piece in codecs.iterdecode(iter(partial(content.read, MB), b""), encoding):
                self._parser.Parse(piece)
            self._parser.Parse("", True)
        except expat.ExpatError as error:
            if error.code == _EXPAT_LIMIT:
                self._too_large()
            raise InputError(f"{self.place}: bad XML: {expat.ErrorString(error.code)}") from None
        except UnicodeDecodeError as error:
            line = self.line + error.object.count(b"\n", 0, error.start)
            raise InputError(f"{self._file.name}, line {line}: bad XML: it is not {encoding} text") from None
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{self.place}: {error}; save the file as UTF-8") from None

    def spend(self, size: int) -> None:
        """Count text that is kept."""
        self._room -= size
        if self._room < 0:
            self._too_large()

    def _too_large(self) -> NoReturn:
        raise LimitError(
            f"{self.place}: its XML entities expand past the limit of "
            f"{ALWAYS_ALLOWED_MB} MB plus {MAX_ENTITY_GROWTH} times the file's size"
        )

    def _external(self, entity: str | None) -> NoReturn:
        raise InputError(
            f"{self.place}: the entity {entity} is external and is not fetched; declare it in the file"
        )
