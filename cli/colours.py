"""The colour of each outcome in a terminal."""

from netguard.model import Outcome

COLOURS: dict[str, str] = {
    Outcome.ALLOWED: "green",
    Outcome.LOGGED: "yellow",
    Outcome.ASKED: "cyan",
    Outcome.BLOCKED: "red",
}
