"""What the shells and their handlers agree on about variables."""

import re

from netguard.scan.values import OPAQUE, UNKNOWN

# Tells the bash front end that zsh runs its text. No real variable can have this name.
IS_ZSH = "=zsh"

_NAMES_A_PORT = re.compile(
    r"(?:^|_)(?i:port)(?:_?[0-9]+|_NUM(?:BER)?)?$|[a-z]Port$|^(?:PG|DB|API|APP|HTTP|SSH|WEB)PORT$"
)
_LOCAL_ADDRESSES = ("localhost:", "127.0.0.1:", "0.0.0.0:", "[::1]:")


def unset_value(name: str) -> str:
    """Of a variable that the call does not set, and the agent's own shell may have.

    So `curl localhost:$PORT` reaches localhost. A port that the call computes is a gap, as it may be `80@evil.test`.
    """
    return OPAQUE if _NAMES_A_PORT.search(name) else UNKNOWN


def is_port_after(text: str) -> bool:
    """Whatever its name, a variable that follows this text is a port."""
    return text.endswith(_LOCAL_ADDRESSES)
