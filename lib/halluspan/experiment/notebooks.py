"""Execute a profile's notebooks in order with papermill, and join them into one HTML report."""

import html
import logging
import os
import re
import sys
from pathlib import Path

import nbformat
import papermill
from nbconvert import HTMLExporter
from traitlets.config import Config

from halluspan.errors import HalluspanError, InputError
from halluspan.experiment.profile import profile_path
from halluspan.experiment.study import Study
from halluspan.files import shipped, write_text

log = logging.getLogger(__name__)

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><title>halluspan report</title>
<meta name="viewport" content="width=device-width">
<style>
body {{ font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: auto; padding: 1rem }}
pre {{ white-space: pre-wrap; font-size: 13px; margin: 0 }} img {{ max-width: 100% }}
.input_area {{ background: #f5f5f5; padding: .5rem; margin: .5rem 0 }}
.anchor-link {{ display: none }}
.output_area {{ overflow-x: auto; margin: .5rem 0 }} section {{ border-top: 2px solid #ccc }}
table {{ border: 0; border-collapse: collapse; font-size: 14px }}
td, th {{ border: 0; border-bottom: 1px solid #ddd; padding: .15rem .5rem; text-align: left }}
.notice {{ background: #fff4d6; padding: 1rem }}
</style>
<h1>halluspan report</h1><p class="notice">{notice}</p><nav><p>{contents}</p></nav>
{sections}
</html>
"""


def run_notebooks(profile: str, out: Path | None = None, keep_finished: bool = False) -> Path:
    """Execute the notebooks, and give the report's path."""
    study = Study.open(profile, out)
    known = {path.stem: path for path in sorted(shipped("notebooks").glob("*.ipynb"))}
    names = study.profile.notebooks or tuple(known)
    if unknown := [name for name in names if name not in known]:
        raise InputError(f"{profile}: notebooks: {unknown[0]} is none of {', '.join(known)}.")
    parameters: dict[str, object] = {"profile": profile, "out": out and str(out)}
    for name in names:  # papermill only warns about a parameter that a notebook lacks
        if lacking := parameters.keys() - papermill.inspect_notebook(known[name]).keys():
            raise InputError(f"{known[name]}: unknown parameter {', '.join(sorted(lacking))}.")

    os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"  # or a user-level kernel could win over ours
    executed = {}
    for number, name in enumerate(names, 1):
        log.info("[%d/%d] %s (%s)", number, len(names), name, profile_path(profile).stem)
        trains = "keep_finished" in papermill.inspect_notebook(known[name])
        own = parameters | ({"keep_finished": True} if keep_finished and trains else {})
        executed[name] = _execute(known[name], study.out / "notebooks" / f"{name}.ipynb", own)
    if study.profile.keep_notebooks:
        for name, notebook in executed.items():
            write_text(
                study.results / "notebooks" / f"{name}.ipynb", nbformat.writes(notebook) + "\n"
            )
    write_text(study.out / "report.html", _report(study.notice, executed))
    return study.out / "report.html"


def _execute(source: Path, target: Path, parameters: dict) -> nbformat.NotebookNode:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        notebook = papermill.execute_notebook(
            source,
            target,
            parameters,
            kernel_name="python3",
            config=Config(KernelManager={"transport_encryption": "auto"}),
            progress_bar={"desc": source.stem, "leave": False},
            stderr_file=sys.stderr if sys.stderr.isatty() else None,
        )
    except papermill.PapermillExecutionError as error:
        raise HalluspanError(
            f"{source.stem} stopped: {error.evalue or error.ename}\nThe failed cell is in {target}."
        ) from None
    # Progress bars, warnings, paths and times say nothing to a later reader.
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


def _report(notice: str, notebooks: dict[str, nbformat.NotebookNode]) -> str:
    exporter = HTMLExporter(
        template_name="basic", exclude_input_prompt=True, exclude_output_prompt=True
    )
    logging.getLogger("traitlets").setLevel(logging.ERROR)  # it counts the plots without alt text
    sections = "\n".join(
        f'<section id="{name}">{exporter.from_notebook_node(notebook)[0]}</section>'
        for name, notebook in notebooks.items()
    )
    return _PAGE.format(
        notice=html.escape(notice),
        contents=" · ".join(f'<a href="#{name}">{name}</a>' for name in notebooks),
        sections=re.sub(r'href="(\d\d_\w+)\.ipynb"', r'href="#\1"', sections),
    )
