"""Functions that draw arrays and tables on matplotlib axes. None of them touches pyplot."""
