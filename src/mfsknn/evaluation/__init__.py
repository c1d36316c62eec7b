"""Errors measured on rows that a model has not seen."""
