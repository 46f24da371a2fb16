"""`python -m faultshot`, for where the command is not on the path."""

from faultshot.cli import main

if __name__ == "__main__":
    main()
