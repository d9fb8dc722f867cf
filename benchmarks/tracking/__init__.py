"""The tracker on changed copies of every labelled clip."""
