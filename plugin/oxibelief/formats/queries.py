"""Read a file that holds a SPARQL query."""

import io
from typing import NamedTuple

from oxibelief.errors import InputError
from oxibelief.formats.inputs import File
from oxibelief.rdf.limits import MAX_RULE_LENGTH


class QueryFile(NamedTuple):
    name: str
    text: str  # cut just past the limit on a rule's length
    in_folder: bool


def read_query(file: File) -> QueryFile:
    text = io.TextIOWrapper(file.content, file.encoding)
    try:
        return QueryFile(file.name, text.read(MAX_RULE_LENGTH + 1), file.in_folder)
    except UnicodeError as error:
        raise InputError(f"{file.name} is not {file.encoding} text ({error}); save it as UTF-8") from None
    finally:
        text.detach()  # the stream may be the caller's
