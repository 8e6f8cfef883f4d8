"""Execute a notebook's cells in this process, which saves a kernel's start and its imports."""

import ast

import matplotlib.pyplot as plt
import nbformat

from halluspan.files import shipped


def run_cells(name, *tags, times=1, **parameters):
    """Those with one of the `tags`, or all, each so many `times` in a row.

    Gives their names, and under `shown_values` what each cell ends in.
    """
    plt.switch_backend("agg")
    names = {"__name__": "__main__", "shown_values": []}
    for cell in nbformat.read(shipped("notebooks") / f"{name}.ipynb", 4).cells:
        own = set(cell.metadata.get("tags", ()))
        if cell.cell_type != "code" or (tags and not own & {"parameters", *tags}):
            continue
        code = ast.parse(cell.source)
        if isinstance(last := code.body[-1], ast.Expr):
            code.body[-1] = ast.parse(f"shown_values.append({ast.unparse(last.value)})").body[0]
        for _ in range(times):
            exec(compile(code, f"{name}, cell {cell.id}", "exec"), names)
            plt.close("all")
        if "parameters" in own:
            names |= parameters
    return names


def prepared(profile, out):
    """The study, with its data and evidence."""
    run_cells("01_dataset", "work", profile=profile, out=out)
    return run_cells("02_context", "work", profile=profile, out=out)["study"]
