"""The zone editor: a page on loopback that writes zones into the configuration."""
