"""High-resolution piano transcription (Kong et al. 2021; Ou et al. 2022)."""
