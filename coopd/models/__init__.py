"""The model catalogue, downloads, conversion and runtimes."""
