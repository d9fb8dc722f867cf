"""The configuration file. `locate` finds it and the folders; `load` reads all of it."""
