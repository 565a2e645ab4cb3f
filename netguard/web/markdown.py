"""HTML as Markdown, in a process of its own.

Converters take time and memory out of all proportion on some pages (86 kB of nested quotations: 6 GB), and only a
process can be stopped.
"""

import contextlib
import subprocess
import sys

MAX_SECONDS = 10.0
MAX_MEMORY = 512 * 1024 * 1024


def to_markdown(html: str, url: str, max_chars: int, seconds: float) -> str | None:
    """At most `max_chars` characters. None if the page cannot be converted whole within the limits."""
    command = [sys.executable, "-P", "-m", __name__, str(max_chars)]
    try:
        done = subprocess.run(
            command, input=f"{url}\n{html}".encode(), capture_output=True, check=True, timeout=min(seconds, MAX_SECONDS)
        )
    except (subprocess.SubprocessError, OSError):
        return None
    return done.stdout.decode()


def _convert() -> None:
    import html_to_markdown as converter

    with contextlib.suppress(ImportError, ValueError):  # not every system has this limit
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    url, _, html = sys.stdin.buffer.read().decode().partition("\n")
    options = converter.ConversionOptions(
        base_url=url,
        extract_metadata=False,
        compact_tables=True,
        inline_data_media="alt_text_only",
        preprocessing=converter.PreprocessingOptions(remove_forms=False),  # some sites put the whole page in one
    )
    result = converter.convert(html, options)
    if any("skipped" in warning.message for warning in result.warnings):
        sys.exit(1)
    sys.stdout.buffer.write((result.content or "")[: int(sys.argv[1])].encode())


if __name__ == "__main__":
    _convert()
