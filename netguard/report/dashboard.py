"""The report as one HTML file that needs no other. `page_data` makes what it holds, and `page/` shows that."""

import base64
import gzip
import hashlib
from pathlib import Path

import jinja2
import msgspec

from netguard import __version__, paths
from netguard.errors import NetguardError
from netguard.report.page_data import PageData

_PAGE = Path(__file__).with_name("page")
# They become one script, so each may use what the others declare.
_SCRIPTS = ("text", "elements", "records", "selection", "figures", "search", "timeline", "decide", "tables", "main")


def write_dashboard(file: Path, data: PageData) -> None:
    page = render(data).encode(errors="replace")
    try:
        if file.is_file() and not _may_replace(file):
            raise NetguardError(f"{file} exists and is no web page; it was left as it is")
        if file.exists() and not file.is_file():  # /dev/stdout, which must not be replaced
            file.write_bytes(page)
        else:
            paths.write_atomically(file, page)
    except OSError as error:
        raise NetguardError(f"cannot write {file}: {error.strerror}") from None


def _may_replace(file: Path) -> bool:
    """`--html decisions.ocsf.jsonl`, a slip for `--spool`, must not cost the log."""
    with file.open("rb") as stream:
        return file.suffix.lower() in (".html", ".htm") or stream.read(1) in (b"", b"<")


def render(data: PageData) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    script = "\n".join(['"use strict";', *(_asset(f"{name}.js") for name in _SCRIPTS)])
    style = _asset("dashboard.css")
    numbers = gzip.compress(msgspec.json.encode(data.numbers), compresslevel=4, mtime=0)
    return environment.from_string(_asset("dashboard.html")).render(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        version=__version__,
        texts=data.texts,
        numbers=base64.b64encode(numbers).decode(),
    )


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _asset(name: str) -> str:
    return (_PAGE / name).read_text("utf-8")
