"""What the protocol readers share. A reader is a pure function of all the bytes received so far."""

from netguard import hosts


class Incomplete(Exception):
    """More bytes are needed."""


class Malformed(ValueError):
    """No further bytes could mend it. The text is netguard's own, never the client's."""


def read_host(spelling: bytes) -> str:
    """The canonical form of a name or address. IPv6 may come with or without brackets."""
    host = hosts.canonical_address(spelling.decode(errors="replace"))
    if host is None:
        raise Malformed("the host is not a valid name or address")
    return host
