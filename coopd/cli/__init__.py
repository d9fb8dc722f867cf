"""The console: Typer commands and Rich views."""
