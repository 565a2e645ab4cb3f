"""Keeping secrets out of findings, and so out of the log and the reply. A name is the only sign of one."""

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


@functools.lru_cache(1024)
def is_secret_name(name: str) -> bool:
    return bool(_NAME.search(name))


def conceal(secret: str) -> str:
    return OPAQUE if secret == OPAQUE or _PLAIN.fullmatch(secret) else secret and derived(secret)


def conceal_variable(name: str, value: str) -> str:
    return conceal(value) if is_secret_name(name) else _without_passwords(value)


def conceal_file(path: str, text: str) -> str:
    if _FILE_NAME.search(os.path.basename(path)) and (_ONE_WORD.fullmatch(text.strip()) or not _SETTING.search(text)):
        return conceal(text.strip())
    return _without_passwords(_SETTING.sub(_conceal_setting, text))


def _conceal_setting(found: re.Match[str]) -> str:
    before, name, quote, value = found.groups()
    return before + conceal(value) if is_secret_name(name) and (quote or not _STRUCTURE.fullmatch(value)) else found[0]


def _without_passwords(text: str) -> str:
    return _URL_PASSWORD.sub(rf"\1{OPAQUE}", text) if "@" in text else text
