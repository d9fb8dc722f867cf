"""Footage, labels, built scenes and servers, for the tests, benchmarks and training alike."""
