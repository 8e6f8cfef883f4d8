import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

from halluspan.report.stats import Estimate
from halluspan.report.table import save_table

ACL = r"""\documentclass[11pt,twocolumn]{article}
\usepackage[a4paper,margin=2.5cm,columnsep=0.6cm]{geometry}
\usepackage{times,booktabs}\usepackage[T1]{fontenc}
\begin{document}"""
ODD = "=1+1 *a* | <b> & 50% of_it ~ \\x \x1b[2J"


def test_names_stay_text_and_intervals_get_columns(tmp_path):
    table = pd.DataFrame({"IoU": [Estimate(-0.1, -0.2, 0.05)], "n": [1902]}, [ODD])
    shown = save_table(tmp_path / "t", "T", table.rename_axis("Run"), bold={"IoU": [True]})
    assert r"=1+1 \*a\* \| \<b> & 50% of\_it \~ \\x \\x1b[2J" in shown
    assert "**−0.100 [−0.200, 0.050]** | 1,902 |" in shown
    [row] = pd.read_csv(tmp_path / "t.csv").to_dict("records")
    assert row.pop("Run").startswith("'=1+1")
    assert row == {"IoU": -0.1, "IoU, low": -0.2, "IoU, high": 0.05, "n": 1902}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_fits_a_two_column_page_unscaled(tmp_path):
    large = pd.DataFrame(Estimate(0.5, 0.4, 0.6), [ODD] * 70, [f"Run {n}: IoU" for n in range(9)])
    save_table(tmp_path / "large", ODD, large.rename_axis("Run"), [ODD])
    committed = sorted((Path(__file__).parents[2] / "results/tables").rglob("*.tex"))
    texts = {path: path.read_text("utf-8") for path in [tmp_path / "large.tex", *committed]}
    assert texts[tmp_path / "large.tex"].count("0.500") == large.size
    assert not any("continued" in text for path, text in texts.items() if "paper" in path.parts)
    body = r"\clearpage".join(texts.values())
    (tmp_path / "all.tex").write_text(ACL + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0 and not re.search("Overfull|too large", done.stdout), done.stdout
