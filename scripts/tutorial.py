"""Runs docs/tutorial.md in an empty folder, writes what each step prints into it, and makes the notebook from it."""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/tutorial.md"
NOTEBOOK = ROOT / "docs/tutorial.ipynb"

# A step is a file to save, or some commands and then their output.
STEP = re.compile(
    r'```python title="(?P<file>[^"]+)"\n(?P<source>.*?)```|```sh\n(?P<commands>.*?)```\n\n```text\n(?P<output>.*?)```',
    re.DOTALL,
)
PROGRESS = re.compile(r"\[\d+/\d+\] |Compiling |Training \w+\.\.\.|Trained |.*\d (levels|rows)/s\]")


def with_fresh_output(page: str, folder: Path) -> str:
    """Run each step of the page in `folder`, and return the page with what they printed."""
    shutil.copytree(ROOT / "data", folder / "data")

    def run(step: re.Match[str]) -> str:
        if step["file"]:
            (folder / step["file"]).write_text(step["source"])
            return step[0]
        command = ["bash", "-ec", step["commands"]]
        result = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if result.returncode:
            raise SystemExit(f"This step failed:\n{step['commands']}\n{result.stdout}")
        lines = [line for line in result.stdout.splitlines() if not PROGRESS.match(line)]
        output = "\n".join(lines).strip("\n").replace(str(folder), "/path/to/echochess")
        return f"```sh\n{step['commands']}```\n\n```text\n{output}\n```"

    return STEP.sub(run, page)


def notebook_of(page: str) -> str:
    """Return the page as a Jupyter notebook, whose first code cell moves to the project's folder."""
    cells = []
    prose_start = 0
    for step in STEP.finditer(page):
        cells.append({"cell_type": "markdown", "source": page[prose_start : step.start()].strip()})
        if step["file"]:
            cells.append(_code_cell(f"%%writefile {step['file']}\n{step['source']}"))
        else:
            cells.append(_code_cell(f"%%bash\nexec 2>&1\n{step['commands']}", step["output"]))
        prose_start = step.end()
    cells.append({"cell_type": "markdown", "source": page[prose_start:].strip()})
    cells.insert(
        1, _code_cell('import os\nfrom pathlib import Path\n\nif Path("tutorial.ipynb").exists():\n    os.chdir("..")')
    )

    notebook = {
        "cells": [{"id": f"cell-{number}", "metadata": {}} | cell for number, cell in enumerate(cells)],
        "metadata": {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(notebook, indent=1, ensure_ascii=False) + "\n"


def _code_cell(source: str, output: str = "") -> dict[str, object]:
    outputs = [{"output_type": "stream", "name": "stdout", "text": output}] if output else []
    return {"cell_type": "code", "execution_count": None, "source": source.strip(), "outputs": outputs}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        page = with_fresh_output(PAGE.read_text("utf-8"), Path(folder).resolve())
    PAGE.write_text(page, "utf-8")
    NOTEBOOK.write_text(notebook_of(page), "utf-8")


if __name__ == "__main__":
    main()
