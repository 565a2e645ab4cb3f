"""Words that a slip of the quotes has cut loose, and that a client would take for hosts.

In `curl -H Authorization: Bearer abc123 https://example.com`, curl really does look up `Bearer` and `abc123`. Naming
them would put a token in the log, the reply and the suggestions, so they become unknown, which makes the call a gap. A
word that is surely a host stays, and is decided as usual.
"""

import itertools
import re
from collections.abc import Sequence

from msgspec.structs import replace

from netguard.scan import endpoints
from netguard.scan.invocation import Invocation
from netguard.scan.rules import Rule
from netguard.scan.secrets import is_secret_name
from netguard.scan.values import OPAQUE, is_known

_SCHEME_WORDS = "bearer basic token digest negotiate bot api-key apikey key oauth ssws".split()
_SCHEME_WORD = f"(?:{'|'.join(_SCHEME_WORDS)})"
# A header that stops where its value, or the credential in its value, should begin.
_UNFINISHED = re.compile(rf"""(?:--?[\w-]+=|-\w)?["']?(?:([\w.-]+)["']?:|([\w-]+:\s*)?{_SCHEME_WORD})""", re.I)
_UNFINISHED_ENDINGS = (":", *_SCHEME_WORDS)
_SERVER_ROLES = frozenset({"url", "url...", "host", "host..."})
_CLIENT_HANDLERS = (".curl", ".downloads", ".load_tests", ".sockets", ".protocols", ".databases", ".dns")
_HEADER_OPTIONS = ("-H", "--header", "--headers", "-u", "--user", "-a", "--auth")
_SHORTEST_PASSWORD = 6
_PASSWORD = re.compile(r"(?!0[xX])(?:(?=.*[0-9][A-Za-z])|(?=.*[A-Z])(?=.*[a-z])(?=.*[0-9]))[A-Za-z0-9]{1,100}")
_HAS_PORT_OR_PATH = re.compile(r"[a-z][a-z0-9-]*(?::[0-9]+(?:/|$)|/[a-z0-9._/-]*(?:\?|$))")


def concealed(rule: Rule, invocation: Invocation) -> Invocation:
    """Without the words after an option's unfinished header or login, up to the next option or sure host."""
    may_be_unfinished = [word for word in invocation.argv[1:-1] if word.lower().endswith(_UNFINISHED_ENDINGS)]
    if not may_be_unfinished or not _is_client(rule):
        return invocation
    words, is_loose = list(invocation.argv), False
    for at, (before, word) in enumerate(itertools.pairwise(invocation.argv), 1):
        if word.startswith("-") or (is_loose and endpoints.is_surely_a_place(word)):
            is_loose = False
        if is_loose and is_known(word):
            words[at] = OPAQUE
        elif _is_unfinished(before, word):
            is_loose = True
    return replace(invocation, argv=words)


def _is_client(rule: Rule) -> bool:
    """Its operands name servers. To conceal those of `rm -f token: FILE` would hide what it removes."""
    if rule.handler:
        return rule.handler.__module__.endswith(_CLIENT_HANDLERS)
    return not _SERVER_ROLES.isdisjoint(rule.operand_roles) or any(map(_is_client, rule.subcommands.values()))


def _is_unfinished(before: str, word: str) -> bool:
    if not (before.startswith("-") or word.startswith("-")) or not (found := _UNFINISHED.fullmatch(word[:200])):
        return False
    is_header = before in _HEADER_OPTIONS or word.startswith(("--header=", "-H"))
    if found[1]:
        return is_header or is_secret_name(found[1])
    return bool(found[2]) or (is_header and word.lower().endswith("bearer"))


def doubted(operands: Sequence[str], other_places: Sequence[str] = ()) -> Sequence[str]:
    """For a client that takes any number of URLs: beside another, a bare word is likely the rest of a value."""
    is_alone = len(operands) + len(other_places) < 2
    return [word if _may_be_meant(word) or (is_alone and _may_be_a_name(word)) else OPAQUE for word in operands]


def _may_be_a_name(word: str) -> bool:
    """`intranet` and `web01` name machines. `s3cretpw` and `Hunter2` are more like passwords."""
    return not (_PASSWORD.fullmatch(word) and len(word) >= _SHORTEST_PASSWORD)


def first_doubted(operands: Sequence[str]) -> list[str]:
    """For a client whose first operand is its server: a bare word is loose if a sure host follows it."""
    if len(operands) > 1 and not _may_be_meant(operands[0]) and any(map(_is_plain_place, operands[1:])):
        return [OPAQUE, *operands[1:]]
    return list(operands)


def _is_plain_place(word: str) -> bool:
    """Not data that holds one, such as `url=https://example.com`."""
    return "=" not in word.partition("/")[0] and endpoints.is_surely_a_place(word.removeprefix("//"))


def _may_be_meant(word: str) -> bool:
    if not is_known(word[:1]) or word.startswith(("//", ":", "\\\\")):
        return True
    return endpoints.is_surely_a_place(word) or bool(_HAS_PORT_OR_PATH.match(word))
