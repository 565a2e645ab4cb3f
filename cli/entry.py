"""The console script."""


def main() -> None:
    from .main import run

    run()
