"""scikit-learn estimators: thin adapters over `mfsknn.models`."""
