"""Carry out a profile: its notebooks in order with papermill, joined into one HTML report."""

import logging
import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import jinja2
import nbformat
import papermill
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from traitlets.config import Config

from halluspan.errors import HalluspanError, InputError
from halluspan.experiment.study import Study
from halluspan.files import shipped, write_text
from halluspan.progress import show_notices

log = logging.getLogger(__name__)
TABLES = "05_tables"
# A kernel does not inherit its parent's logging.
_NOTICES = "--IPKernelApp.exec_lines=import halluspan.progress; halluspan.progress.show_notices()"


def run_profile(
    profile: str,
    out: Path | None = None,
    keep_finished: bool = False,
    only: Sequence[str] = (),
    skip: Sequence[str] = (),
) -> Path:
    """Give the report's path. With `only`, execute just the cells that are tagged `work`, for
    those runs and sweeps, and then the tables; and give the tables' path."""
    study = Study.open(profile, out)
    known = {path.stem: path for path in sorted(shipped("notebooks").glob("*.ipynb"))}
    names, planned = study.profile.notebooks or known, study.profile.runs | study.profile.sweeps
    for asked, choices in ((names, known), ([*only, *skip], planned)):
        if unknown := [name for name in asked if name not in choices]:
            raise InputError(f"{profile}: {unknown[0]} is none of {', '.join(choices)}.")
    left_out = sorted({*skip, *(name for name in planned if only and name not in only)})
    parameters: dict[str, Any] = {"profile": profile, "out": out and str(out)}
    parameters |= {"keep_finished": keep_finished, "skip": left_out}
    # In a process of its own, or we would keep a share of the GPU from the kernels.
    with ProcessPoolExecutor(1, get_context("spawn"), show_notices) as pool:
        pool.submit(_check, **parameters).result()
    parameters |= {"results": os.path.relpath(study.results), "checked": True}
    folder, executed = study.out / "notebooks", {}
    if only:
        cells = [cell for path in known.values() for cell in _tagged(path, "work")]
        work = nbformat.read(known["04_classifier"], 4)
        work.cells = [*_tagged(known["02_context"], "parameters"), *cells]
        write_text(folder / "work.ipynb", nbformat.writes(work))
        execute(folder / "work.ipynb", folder / "work.ipynb", parameters)
        execute(known[TABLES], folder / f"{TABLES}.ipynb", parameters)
        return study.results / "tables"
    for number, name in enumerate(names, 1):
        log.info("[%d/%d] %s", number, len(names), name)
        executed[name] = execute(known[name], folder / f"{name}.ipynb", parameters)
    for name, notebook in executed.items() if study.profile.keep_notebooks else ():
        write_text(study.results / "notebooks" / f"{name}.ipynb", nbformat.writes(notebook) + "\n")
    write_text(study.out / "report.html", _report(study, executed))
    return study.out / "report.html"


def execute(source: Path, target: Path, parameters: dict[str, Any]) -> NotebookNode:
    """The notebook gets those of the parameters that it declares. Its notices reach our stderr."""
    target.parent.mkdir(parents=True, exist_ok=True)
    declared, watched = papermill.inspect_notebook(source), sys.stderr.isatty()
    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # or a user-level kernel could win over ours
    if not watched:
        os.environ["TQDM_DISABLE"] = "1"
    try:
        notebook = papermill.execute_notebook(
            source,
            target,
            {name: value for name, value in parameters.items() if name in declared},
            kernel_name="python3",
            config=Config(KernelManager={"transport_encryption": "auto"}),
            extra_arguments=[_NOTICES],
            progress_bar=watched and {"desc": source.stem, "leave": False},
            stderr_file=sys.stderr,
            request_save_on_cell_execute=False,
        )
    except papermill.PapermillExecutionError as error:
        raise HalluspanError(
            f"{source.stem} stopped: {error.evalue or error.ename}\nThe failed cell is in {target}."
        ) from None
    # Progress bars, notices, paths and times say nothing to a later reader.
    del notebook.metadata["papermill"]
    # A widget's state may hold the dataset's text. Its picture stays.
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        cell.metadata = {"tags": cell.metadata.get("tags", [])}
        if cell.cell_type == "code":
            cell.source = cell.source.rstrip()  # papermill's own cell would fail `make lint`
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    write_text(target, nbformat.writes(notebook) + "\n")
    return notebook


def _check(**parameters: Any) -> None:
    from halluspan.experiment.preflight import check_profile

    check_profile(Study.open(**parameters))


def _tagged(notebook: Path, tag: str) -> list[NotebookNode]:
    return [
        cell for cell in nbformat.read(notebook, 4).cells if tag in cell.metadata.get("tags", ())
    ]


def _report(study: Study, executed: dict[str, NotebookNode]) -> str:
    """It opens with the tables' `headline` cells. The sample's say nothing about the paper, so
    those of the committed replication stand in for them."""
    logging.getLogger("traitlets").setLevel(logging.ERROR)  # it counts the plots without alt text
    exporter = HTMLExporter(
        template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True
    )
    sections = []
    for name, notebook in executed.items():
        title = notebook.cells[0].source.partition("\n")[0].lstrip("# ")
        sections.append((name, title, exporter.from_notebook_node(notebook)[0]))
    kept = shipped("results") / "notebooks" / f"{TABLES}.ipynb"
    committed = study.source == "sample" and kept.exists()
    tables = kept if committed else study.out / "notebooks" / kept.name
    cells = _tagged(tables, "headline") if committed or TABLES in executed else []
    exporter.exclude_input = True
    headline = cells and exporter.from_notebook_node(nbformat.v4.new_notebook(cells=cells))[0]
    template = jinja2.Template(Path(__file__).with_name("report.html.j2").read_text("utf-8"))
    page = template.render(study=study, committed=committed, headline=headline, sections=sections)
    return re.sub(r'href="(\d\d_\w+)\.ipynb"', r'href="#\1"', page)
