"""`python -m evalcore`, for when the `evalcore` command is not on the path."""

from evalcore.cli.main import main

if __name__ == "__main__":
    main()
