"""The report as one HTML file that needs no other. `page_data` makes what it holds, and `page/` shows that."""

import base64
import gzip
import hashlib
from pathlib import Path
from typing import Any

import jinja2
import msgspec

from netguard import __version__, paths
from netguard.audit.counts.columns import Column
from netguard.errors import NetguardError
from netguard.report.page_data import PageData

_PAGE = Path(__file__).with_name("page")
# They become one script, so each may use what the others declare.
_SCRIPTS = ("text", "elements", "records", "selection", "figures", "search", "timeline", "decide", "tables", "main")
_LONGEST_PLAIN = 200_000  # bytes of one part of the texts. Shorter parts stay searchable in the file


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
    long = {name: part for name, part in data.texts.items() if len(msgspec.json.encode(part)) > _LONGEST_PLAIN}
    return environment.from_string(_asset("dashboard.html")).render(
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        version=__version__,
        texts={name: part for name, part in data.texts.items() if name not in long},
        packed=base64.b64encode(_packed(long, data.numbers)).decode(),
    )


def _packed(texts: dict[str, Any], numbers: dict[str, dict[str, Column]]) -> bytes:
    """Zipped: a line of JSON with the texts and the shape of each column of numbers, and then those columns."""
    shapes, planes = [], []
    for table, columns in numbers.items():
        for name, column in columns.items():
            its_planes = _byte_planes(column)
            shapes.append((table, name, len(column), len(its_planes)))
            planes += its_planes
    heading = msgspec.json.encode({"texts": texts, "shapes": shapes})
    return gzip.compress(b"".join([heading, b"\n", *planes]), compresslevel=6, mtime=0)


def _byte_planes(column: Column) -> list[bytes]:
    """The lowest byte of every number, then the next of every number, and so on. Like bytes zip well together."""
    width = (int(column.max(initial=0)).bit_length() + 7) // 8
    return [(column >> 8 * byte).astype("u1").tobytes() for byte in range(width)]


def _hash(source: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}"


def _asset(name: str) -> str:
    return (_PAGE / name).read_text("utf-8")
