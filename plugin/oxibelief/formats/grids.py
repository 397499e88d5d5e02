"""Choose the reader for a table, and bring the standard layouts to the common columns."""

from dataclasses import replace

from oxibelief.formats import kgx, sssom
from oxibelief.formats.alignments import read_alignment
from oxibelief.formats.columns import check_roles
from oxibelief.formats.delimited import read_delimited
from oxibelief.formats.grid import Grid
from oxibelief.formats.inputs import File, Frame
from oxibelief.formats.json_tables import read_json_table
from oxibelief.formats.options import ReadOptions, Remarks
from oxibelief.formats.syntax import TableFormat
from oxibelief.formats.typed_tables import read_frame, read_parquet
from oxibelief.formats.workbooks import read_workbook


def read_grids(source: File | Frame, options: ReadOptions, remarks: Remarks) -> list[Grid]:
    check_roles(options.columns)
    grids = []
    for grid in _as_written(source, options, remarks):
        # Both standards name their slots in snake case, which people retype as words.
        slots = replace(grid, header=["_".join(header.lower().split()) for header in grid.header])
        if sssom.is_mapping_set(slots):
            grids.append(sssom.as_claims(slots, remarks))
        elif kgx.is_edge_table(slots):
            grids.append(kgx.as_claims(slots))
        elif kgx.is_node_table(slots) and isinstance(source, File) and source.in_folder:
            remarks.notes.append(f"{grid.name} was left out: it lists nodes, and only edges are read")
        else:
            grids.append(grid)
    return grids


def _as_written(source: File | Frame, options: ReadOptions, remarks: Remarks) -> list[Grid]:
    if isinstance(source, Frame):
        return [read_frame(source)]
    match source.format:
        case TableFormat.XLSX:
            return read_workbook(source, options, remarks)
        case TableFormat.PARQUET:
            return [read_parquet(source, options)]
        case TableFormat.JSON | TableFormat.JSON_LINES:
            return [read_json_table(source, options, remarks)]
        case TableFormat.ALIGNMENT:
            return [read_alignment(source, options, remarks)]
    return [read_delimited(source, options, remarks)]
