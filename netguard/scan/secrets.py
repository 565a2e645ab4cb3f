"""Keeping secrets out of findings, and so out of the log and the reply. Mostly a name is the sign of one."""

import functools
import os
import re

from netguard.scan.values import OPAQUE, derived

_QUALIFIERS = r"(?:[_-]?(?:[0-9]|ID|LIVE|TEST|PROD|PRODUCTION|STAGING|DEV|RO|RW|OLD|NEW|HEX|B64|HEADER|VALUE))"
_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|COOKIE|BEARER"
    r"|(?:API|ACCESS|PRIVATE)[_-]?KEY(?!.{0,60}(?:FILE|PATH|DIR|UR[LI]|HOST|ENDPOINT)$)"
    r"|(?:(?:^|[_-])(?:PASS|PAT|PW|AUTH|AUTHORIZATION|JWT|CREDS|OTP|SALT|SIGNATURE|SESSION_?ID)"
    rf"|[_-]PWD|(?<!GIT_CONFIG_)KEY){_QUALIFIERS}{{0,4}}$",
    re.I,
)
_FILE_NAME = re.compile(r"token|secret|passw|credential|netrc|(?:^|[._-])key(?:\.txt)?$|\.pem$|^id_[a-z0-9]+$", re.I)
_PLAIN = re.compile(r"[\w.~+=%-]+")
_ONE_WORD = re.compile(r"(?![A-Z_]+=[^=]|\{)\S+")  # `123:abc` and `abc==` are tokens, though they read as settings
_URL_PASSWORD = re.compile(r"(://[^\s:/@]{0,200}:)[^\s/\"']{1,500}(?=@)")
# At the start of a line, as a member of a JSON object, or after a registry in an `.npmrc`.
_SETTING = re.compile(
    r"""((?:^[ \t"'{-]{0,40}+(?:export )?|[{,] ?"|/:)([\w-]{1,100}+)["']?[ \t]*+[=:][ \t]*+(["']?))([^"'\s,{]+)""",
    re.M,
)
# Concealing `"max_tokens": 100` or `"auth": {` would only make the file unreadable.
_STRUCTURE = re.compile(r"[\[|>].*|(?:true|false|null|[0-9]{1,5})[\]}]*")
_CODE = (".py", ".js", ".mjs", ".cjs", ".ts")

_SHORTEST_TOKEN = 12
_LONGEST_RUN_IN_A_NAME = 20
_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_KINDS_OF_CHARACTER = (re.compile("[a-z]"), re.compile("[A-Z]"), re.compile("[0-9]"))
_CAPITAL_OR_DIGIT = re.compile("[A-Z0-9]")
_TOKEN_PREFIX = re.compile(r"(?:gh[pousr]|github_pat|glpat|[spr]k|xox[a-z]|hf|npm|pypi|shpat)[_-]|AKIA|AIza")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)


@functools.lru_cache(1024)
def is_secret_name(name: str) -> bool:
    return bool(_NAME.search(name))


def is_token_like(word: str) -> bool:
    """By its look alone. Machines have names such as `i-0a1b2c3d4e5f67890` and `api-7d9f8b6c5-x2k4j`, which pass."""
    if len(word) < _SHORTEST_TOKEN:
        return False
    if _UUID.fullmatch(word):
        return True
    if not _CAPITAL_OR_DIGIT.search(word):
        return False
    has_prefix = bool(_TOKEN_PREFIX.match(word))
    for run in _RUN.findall(word[:1000]):
        kinds = sum(1 for kind in _KINDS_OF_CHARACTER if kind.search(run))
        if kinds == 3 and len(run) >= _SHORTEST_TOKEN:
            return True
        if kinds >= 2 and (has_prefix or len(run) >= _LONGEST_RUN_IN_A_NAME):
            return True
    return False


def conceal(secret: str) -> str:
    return OPAQUE if secret == OPAQUE or _PLAIN.fullmatch(secret) else secret and derived(secret)


def conceal_variable(name: str, value: str) -> str:
    return conceal(value) if is_secret_name(name) else _without_passwords(value)


@functools.lru_cache(64)  # a script may read one file many times, and each call reads the same `package.json`
def conceal_file(path: str, text: str) -> str:
    if _FILE_NAME.search(os.path.basename(path)) and (_ONE_WORD.fullmatch(text.strip()) or not _SETTING.search(text)):
        return conceal(text.strip())
    return _without_passwords(_SETTING.sub(_conceal_literal if path.endswith(_CODE) else _conceal_setting, text))


def _conceal_literal(found: re.Match[str]) -> str:
    """In code, a value with no quotes is an expression, as in `key=len`."""
    return _conceal_setting(found) if found[3] else found[0]


def _conceal_setting(found: re.Match[str]) -> str:
    before, name, quote, value = found.groups()
    return before + conceal(value) if is_secret_name(name) and (quote or not _STRUCTURE.fullmatch(value)) else found[0]


def _without_passwords(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{OPAQUE}", text) if "@" in text else text
