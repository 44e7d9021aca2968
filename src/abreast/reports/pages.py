"""What the HTML report and the dashboard share."""

import functools
import importlib.util
from pathlib import Path

import jinja2

from abreast.files import encodable

LIBRARY = "plotly.min.js"


def render(name: str, **values: object) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("abreast.reports", "web"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    page = templates.get_template(f"{name}.html").render(asset=_asset, library=library, **values)
    return encodable(page)


@functools.cache
def library() -> str:
    """Plotly's script, without the cost of importing its Python."""
    spec = importlib.util.find_spec("plotly")
    assert spec and spec.origin
    return (Path(spec.origin).with_name("package_data") / LIBRARY).read_text(encoding="utf-8")


def _asset(name: str) -> str:
    return (Path(__file__).with_name("web") / name).read_text(encoding="utf-8")
