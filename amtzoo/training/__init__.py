"""Making a model. Everything here needs the `train` extra."""
