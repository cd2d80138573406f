"""From a model and data to draws: integration, starting points, reruns and checks."""
