"""`python -m overact`."""

from overact.cli import main

if __name__ == "__main__":
    main()
