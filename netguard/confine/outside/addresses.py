"""Which name the command means by an address.

An allowed name gets its real addresses, so that programs see what they see outside. Several names may share one. A
program nearly always connects right after it has looked a name up, so a look-up that no connection has followed yet
makes its name the likely one.
"""

import socket

MAX_NAMES = 100_000

# A stand-in must pass a program's own check for a public address. This block is public, and no one serves from it.
_FIRST_STAND_IN, _STAND_INS = 0x1E6E0001, 2**17 - 2  # 30.110.0.0/15
_FRESH_SECONDS = 2.0


class AddressBook:
    """Past MAX_NAMES it forgets the name that was looked up longest ago."""

    def __init__(self) -> None:
        self._addresses: dict[str, set[str]] = {}  # by name, the latest last
        self._names: dict[str, dict[str, None]] = {}  # by address, the latest last
        self._fresh_until: dict[str, float] = {}
        self._stand_ins: dict[str, str] = {}
        self._handed_out = 0

    def add(self, name: str, addresses: tuple[str, ...], now: float) -> None:
        """Earlier addresses stay, as a program may keep an answer for as long as it likes."""
        self._addresses[name] = self._addresses.pop(name, set()).union(addresses)
        for address in addresses:
            names = self._names.setdefault(address, {})
            names.pop(name, None)
            names[name] = None
        self._fresh_until.pop(name, None)
        self._fresh_until[name] = now + _FRESH_SECONDS
        while self._fresh_until[oldest := next(iter(self._fresh_until))] < now:
            del self._fresh_until[oldest]
        if len(self._addresses) > MAX_NAMES:
            self._forget(next(iter(self._addresses)))

    def stand_in(self, name: str) -> str:
        """An address for a name that must not, or cannot, be looked up here."""
        if name not in self._stand_ins:
            self._stand_ins[name] = socket.inet_ntoa((_FIRST_STAND_IN + self._handed_out % _STAND_INS).to_bytes(4))
            self._handed_out += 1
        return self._stand_ins[name]

    def is_named(self, address: str, name: str) -> bool:
        return name in self._names.get(address, ())

    def is_shared(self, address: str) -> bool:
        return len(self._names.get(address, ())) > 1

    def likely_names(self, address: str, now: float) -> list[str]:
        """The latest first."""
        names = self._names.get(address, {})
        if len(names) < 2:
            return list(names)
        fresh = [name for name, until in reversed(self._fresh_until.items()) if until >= now and name in names]
        return fresh or list(reversed(names))

    def connected(self, name: str) -> None:
        self._fresh_until.pop(name, None)

    def _forget(self, name: str) -> None:
        self._stand_ins.pop(name, None)
        for address in self._addresses.pop(name):
            del self._names[address][name]
            if not self._names[address]:
                del self._names[address]
