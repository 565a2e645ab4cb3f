"""What a command reads from a descriptor."""

from netguard.scan.values import UNKNOWN, derived, is_open


class Input:
    """Text on a descriptor, which `read` uses up."""

    __slots__ = ("_position", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._position = 0

    @property
    def rest(self) -> str:
        return self._text[self._position :]

    @property
    def left(self) -> int:
        return len(self._text) - self._position

    def forget(self) -> None:
        """The rest will not be read record by record."""
        self._text, self._position = derived(self.rest), 0

    def read_until(self, delimiter: str) -> tuple[str, bool | None]:
        """The next record, and whether it was complete: None where that is not known."""
        end = self._text.find(delimiter, self._position)
        record = self._text[self._position : end if end >= 0 else None]
        if is_open(record) and (end < 0 or len(record.strip()) == 1):
            return derived(self.rest) if end >= 0 else record, None  # it may be any number of records
        self._position = end + 1 if end >= 0 else len(self._text)
        return record, end >= 0


JOINED = Input(UNKNOWN)  # marks a descriptor that was made a copy of the output, as by `2>&1`
