"""Train a solvability model: `python -m train [+experiment=NAME] [key=value ...]`."""

from echochess.pipeline.main import main

if __name__ == "__main__":
    main()
