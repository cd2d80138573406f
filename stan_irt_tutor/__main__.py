"""`python -m stan_irt_tutor` is the `stan-irt-tutor` command."""

from .course.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
