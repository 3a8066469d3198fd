"""The entry point of `python -m thusly`."""

from thusly.cli.main import main

if __name__ == "__main__":
    main()
