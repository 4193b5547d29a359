"""The entry point of the command."""

import gc


def main() -> None:
    # Imports and scans make many objects and hardly any cycles, so this comes before either.
    gc.set_threshold(200_000, 20, 50)
    from cleanfw._cli import main as commands

    commands.main()


if __name__ == "__main__":
    main()
