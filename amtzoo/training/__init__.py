"""Making a model. A network needs the `train` extra, and `fitting` does not."""
