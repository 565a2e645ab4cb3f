"""The script that harnesses run, as `python -I -S boot.py ROLE ...`: no `site`, and nothing from the project."""

import sys


def main(role: str, arguments: list[str]) -> None:
    sys.path.append(__file__[: -len("/netguard/harness/boot.py")])
    if role == "hook":
        from netguard.resident import client

        client.main(arguments)
    import importlib

    from netguard.resident import launch

    launch.load_site()
    importlib.import_module(f"netguard.resident.{role}").main(arguments)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
