"""Read and run a Stan program, and get an ArviZ DataTree. Knows nothing of IRT."""
