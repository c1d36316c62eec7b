"""Folds, and the errors measured on them."""
