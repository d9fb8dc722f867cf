"""What every command shares: options, tables, progress bars and wording."""
