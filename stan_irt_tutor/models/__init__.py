"""What a model is: an item family, a population and priors. Simulation follows from these."""
