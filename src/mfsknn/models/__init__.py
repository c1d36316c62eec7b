"""The classifiers, each written once for the command line and the estimators."""
