"""What source text shows at a glance, with no parsing. Each answer errs towards yes."""

import re

from netguard.scan import mentions

_STARTS_CODE = ("subprocess", "child_process", "system(", "popen", "spawn", "execa", "__import__", "Bun.", "Deno.")
_EVALUATES = re.compile(r"e(?<![.\w]e)(?:val|xec)\(")
_SHELL_TEMPLATE = re.compile(r"\$`(?<![\w)\]}*+?/\\`]\$`)")  # not the end of a pattern, as in `^(${name})$`
_URL = re.compile(r"""["'`=](?<!\$schema": ")(?<!xmlns=")[\w+]{2,20}://\w""")
_QUOTED_NAME = re.compile(r"""["'`@]([\w-]{1,63}(?:\.[\w-]{1,63}){1,9})["'`:/]""")
_DOWNLOADER = re.compile(r"""["'`](?:curl|wget)["'` ]""")
_STAR = re.compile(r"port \*(?! ?as )")
_CHANGES_FILES = re.compile(r"write|unlink|rename|rmdir|touch|chmod|link_to|Path")
_READS = r"open|read|load|download|input|stdin|argv|environ|getenv|env|fetch|recv"
_DECODES = (
    r"decode|decrypt|decompress|unquote|unescape|translate|reversed?|rot_?13|base\d\d|b\d\d|hex|atob|chr|bytes|charcode"
)
_BRINGS_TEXT = re.compile(
    rf"(?<![a-z])(?:{_READS})|{_DECODES}|\[::-|(?:\\x\w\w|%[0-9a-f]{{2}}){{2}}|[a-z0-9+/]{{40}}", re.I
)


def evaluates(source: str) -> bool:
    return bool(_EVALUATES.search(source))


def starts_a_program(source: str) -> bool:
    return any(mark in source for mark in (*_STARTS_CODE, "os.exec")) or bool(_SHELL_TEMPLATE.search(source))


def has_url(source: str) -> bool:
    return "://" in source and bool(_URL.search(source))


def names_a_host(source: str) -> bool:
    return any(map(mentions.is_likely_host, _QUOTED_NAME.findall(source)))


def names_a_downloader(source: str) -> bool:
    return ("curl" in source or "wget" in source) and bool(_DOWNLOADER.search(source))


def hands_all_on(source: str) -> bool:
    """It offers all the names of another module."""
    return bool(_STAR.search(source))


def may_offer(source: str, name: str) -> bool:
    written = re.escape(name)
    has_name = name in source and re.search(rf"{written}(?![\w$])(?<![\w$]{written})", source)
    return bool(has_name) or hands_all_on(source)


def changes_files(source: str) -> bool:
    return bool(_CHANGES_FILES.search(source))


def brings_text(source: str) -> bool:
    """It reads or decodes something, so it may get hold of text that it does not show."""
    return bool(_BRINGS_TEXT.search(source))
