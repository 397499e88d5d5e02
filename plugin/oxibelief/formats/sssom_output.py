"""Write mappings as SSSOM/TSV."""

import csv
import io
from collections.abc import Mapping
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
from xxhash import xxh3_128_hexdigest

from oxibelief import vocabulary as v
from oxibelief.formats.sssom import BUILT_IN, IDS
from oxibelief.rdf.texts import TEXT, Texts, as_texts, joined, raw_bytes

_CHUNK = 50_000

# An OBO identifier ends its namespace with an underscore.
_NAMESPACE = r"^(?P<namespace>.*/obo/[A-Za-z]+_|.*[/#:=])."


def write_mapping_set(columns: Mapping[str, Any], output: IO[bytes], prefixes: Mapping[str, str]) -> None:
    """`columns` has Arrow arrays under SSSOM's names, with terms under those of the three identifiers."""
    import yaml

    size = len(columns["subject_id"])
    terms = pc.dictionary_encode(pa.concat_arrays([columns[name] for name in IDS]))
    iris = pc.utf8_slice_codeunits(terms.dictionary, 1, -1)
    curies, curie_map = _compressed(iris, prefixes)
    cells = {name: curies.take(terms.indices[at * size : (at + 1) * size]) for at, name in enumerate(IDS)}
    metadata = {
        "curie_map": dict(sorted(curie_map.items())),
        "mapping_set_id": f"{v.OB}mappings:{xxh3_128_hexdigest(raw_bytes(joined(*cells.values())))}",
        "license": f"{BUILT_IN['sssom']}license/unspecified",
        "mapping_tool": "Oxibelief",
    }
    block = yaml.safe_dump(metadata, sort_keys=False, allow_unicode=True)
    output.write("".join(f"#{line}\n" for line in block.splitlines()).encode())
    table = pa.table({**columns, **cells})
    _write_rows([table.column_names], output)
    for batch in table.to_batches(_CHUNK):
        _write_rows(zip(*(column.to_pylist() for column in batch.columns), strict=True), output)


def _write_rows(rows: Any, output: IO[bytes]) -> None:
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)  # Arrow would quote every cell
    output.write(text.getvalue().encode())


def _compressed(iris: Texts, prefixes: Mapping[str, str]) -> tuple[Texts, dict[str, str]]:
    """The IRIs as CURIEs, under the longest known namespace or else a new prefix, and the prefixes used."""
    names = {iri: name for name, iri in prefixes.items() if name and name not in BUILT_IN}
    names |= {iri: name for name, iri in BUILT_IN.items()}
    known = as_texts(list(names))
    spaces = pa.nulls(len(iris), TEXT)
    for length in sorted(set(map(len, names)), reverse=True):
        spaces = pc.coalesce(spaces, known.take(pc.index_in(pc.utf8_slice_codeunits(iris, 0, length), known)))
    spaces = pc.coalesce(spaces, pc.struct_field(pc.extract_regex(iris, _NAMESPACE), 0), iris)
    used = pc.unique(spaces).to_pylist()
    taken = set(names.values())
    fresh = (name for number in range(1, len(used) + len(taken) + 1) if (name := f"ns{number}") not in taken)
    names |= {space: next(fresh) for space in used if space not in names}
    curies = [
        f"{names[space]}:{iri[len(space) :]}"
        for iri, space in zip(iris.to_pylist(), spaces.to_pylist(), strict=True)
    ]
    return as_texts(curies), {names[space]: space for space in used} | {"semapv": BUILT_IN["semapv"]}
