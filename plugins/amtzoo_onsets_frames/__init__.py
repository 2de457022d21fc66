"""Onsets and Frames (Hawthorne et al. 2018, 2019)."""
