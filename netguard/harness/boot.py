"""The script that harnesses run, as `python -I -S boot.py ROLE ...`: no `site`, and nothing from the project.

Installed hooks name this file, so it never moves.
"""

import sys

# Each role is a module with a `main(arguments)`.
_ROLES = {
    "hook": "netguard.resident.client",
    "server": "netguard_cli.served",
    "dsh": "netguard.resident.dsh",
    "proxy": "netguard.resident.sandbox_proxy",
}


def command(role: str) -> list[str]:
    return [sys.executable, "-I", "-S", __file__, role]


def load_site() -> None:
    """Make the installed packages importable, after `python -S`."""
    if sys.flags.no_site:
        import site

        site.main()


def main(role: str, arguments: list[str]) -> None:
    sys.path.append(__file__[: -len("/netguard/harness/boot.py")])
    if role != "hook":
        load_site()
    __import__(_ROLES[role], fromlist=["main"]).main(arguments)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
