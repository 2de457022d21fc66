"""Learned analytic filterbanks (Cwitkowitz, Heydari and Duan 2022)."""
