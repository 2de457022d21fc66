"""ReconVAT (Cheuk, Herremans and Su 2021), and its multi-instrument U-net baseline."""
