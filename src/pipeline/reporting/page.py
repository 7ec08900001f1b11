"""Renders report.html, which is one file with its plots inside it."""

import base64
from pathlib import Path
from typing import Any

import jinja2

from ..evaluation.report import SHIPPED
from .summary import table_of_models


def render(template: Path, report: object, plots: dict[str, bytes], **values: Any) -> str:
    """Fill in a Jinja template, which may use head.html and parts.html. `plots` are PNG files, by name."""
    loader = jinja2.FileSystemLoader([template.parent, Path(__file__).parent])
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.globals |= {"shipped": SHIPPED, "table_of_models": table_of_models}
    pictures = {name: base64.b64encode(picture).decode() for name, picture in plots.items()}
    return environment.get_template(template.name).render(report=report, plots=pictures, **values)
