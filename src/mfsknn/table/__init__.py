"""Frames and arrays in one encoded form: numbers, category codes, NaN for missing, and a scaling."""
