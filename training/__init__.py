"""The scripts that make the small fitted files that coopd ships."""
