"""The program's entry, which imports nothing until Ctrl-C can be handled."""

INTERRUPTED = 130
"""What a shell reports for SIGINT, as Typer does once it is running."""


def start() -> None:
    """Run the command line, and exit quietly on Ctrl-C."""
    try:
        from coopd.cli.main import main

        main()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None


if __name__ == "__main__":
    start()
