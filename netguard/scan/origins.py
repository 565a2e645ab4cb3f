"""Which command a finding comes from.

In `sudo make test`, where the Makefile runs `git push`, the push has the program `git`, the outline `git push`, and
was typed as `make test`. A command is described only when it yields a finding, which most never do.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from netguard.model import Access, Destination, Origin

_FILE_NAME = re.compile(r"[\w.+-]{1,64}", re.A)
_TASK_NAME = re.compile(r"[A-Za-z][a-z0-9]{0,19}(?:[-_:./][a-z0-9]{1,20}){0,5}", re.A)


class Description(Struct, frozen=True):
    """All that may be told of a command. It holds none of the call's free text."""

    program: str | None = None
    outline: str | None = None
    access: Access | None = None
    method: str | None = None


class Context(Struct, frozen=True):
    running: Sequence[str] = ()  # the words of the innermost program
    typed: Sequence[str] = ()  # those of the innermost one that the call's own text starts
    script: str | None = None  # the script that the typed command runs
    in_code: bool = False  # the running program has passed on to source code, whose direction its rule does not give
    is_lent: bool = False  # whatever starts now only carries the running program's connection


class Origins:
    """The driver saves `context` before it enters a program, a script or code, and puts it back afterwards."""

    def __init__(self, describe: Callable[[Sequence[str]], Description]) -> None:
        self.context = self.last_typed = Context()
        self._describe = describe
        self._described: dict[int, tuple[Sequence[str], Description]] = {}

    def enter_program(self, argv: Sequence[str], is_typed: bool) -> None:
        if self.context.is_lent:
            return
        if is_typed:
            self.context = self.last_typed = Context(argv, argv)
        else:
            self.context = Context(argv, self.context.typed, self.context.script)

    @contextlib.contextmanager
    def as_transport(self) -> Iterator[None]:
        """`git push` starts ssh, and the finding is git's."""
        outer = self.context
        self.context = replace(outer, in_code=True, is_lent=True)
        try:
            yield
        finally:
            self.context = outer

    def enter_language(self, language: str) -> None:
        """Code that a tool is given directly counts as run by its interpreter."""
        if not self.context.running:
            interpreter = ("node" if language == "javascript" else language,)
            self.context = Context(interpreter, interpreter)

    def enter_code(self) -> None:
        if not self.context.in_code:
            self.context = Context(self.context.running, self.context.typed, self.context.script, in_code=True)

    def forget_direction(self) -> None:
        """For what the running program's rule does not describe: `go run . URL` may well post to that URL."""
        self.enter_code()

    def enter_script(self, path: str) -> None:
        """`path` has been read, so its name is a file's and no stray secret."""
        name = path.replace("\\", "/").rpartition("/")[2]
        if _FILE_NAME.fullmatch(name):
            self.context = self.last_typed = replace(self.context, script=name.lower())

    def name_task(self, name: str) -> None:
        """The running program's own file defines this task, so its name is no stray secret.

        Without it, the entry that passes the gaps of `make deploy-eu` would pass those of every target.
        """
        running = self._description(self.context.running)
        if running.outline and running.outline.split()[1:] in ([], ["run"], ["run-script"]) and _is_task_name(name):
            named = replace(running, outline=f"{running.outline} {name}")
            self._described[id(self.context.running)] = (self.context.running, named)

    def origin(self, file: str | None = None) -> Origin:
        running = self._description(self.context.running)
        return Origin(program=running.program, outline=running.outline, file=file, typed=self.typed(self.context))

    def typed(self, context: Context) -> str | None:
        """`bash deploy.sh` goes by its script, as `./deploy.sh` does. `git commit` does not go by its hook."""
        described = self._description(context.typed)
        if context.script and described.outline == described.program:
            return context.script
        return described.outline

    def directed(self, destination: Destination) -> Destination:
        """With the direction that the running program's rule gives, unless it has one already."""
        if self.context.in_code or destination.access:
            return destination
        running = self._description(self.context.running)
        if running.access is None:
            return destination
        return replace(destination, access=running.access, method=destination.method or running.method)

    def _description(self, argv: Sequence[str]) -> Description:
        """Kept by identity: hashing thousands of words again for each of their destinations would be quadratic."""
        if id(argv) not in self._described:
            self._described[id(argv)] = (argv, self._describe(argv) if argv else Description())
        return self._described[id(argv)][1]


def _is_task_name(name: str) -> bool:
    return bool(_TASK_NAME.fullmatch(name)) and sum(map(str.isdigit, name)) <= 4
