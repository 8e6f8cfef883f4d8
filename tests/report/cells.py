"""Execute a notebook's cells in this process, which spares the start of a kernel."""

import json

from halluspan.files import shipped


def execute(notebook, skip=("figure",), **given):
    """Give its variables. `given` replaces its parameters, and what `skip` leaves out."""
    cells = json.loads((shipped("notebooks") / f"{notebook}.ipynb").read_bytes())["cells"]
    variables = dict(given)
    for cell in cells:
        tags = cell["metadata"].get("tags", [])
        if cell["cell_type"] == "code" and not set(tags) & set(skip):
            exec(compile("".join(cell["source"]), f"{notebook} {cell['id']}", "exec"), variables)
            variables |= given if "parameters" in tags else {}
    return variables


def tables_of(results):
    """Build a folder's tables, and give each as a DataFrame."""
    return execute("05_tables", results=results)["tables"]
