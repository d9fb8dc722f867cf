"""Built-in plugins. They use `coopd.api` alone, as any third-party plugin would."""
