"""Priors, fitting, abilities, comparison, predictive checks and the report."""
