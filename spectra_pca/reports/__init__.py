"""Folders of figures, tables and one HTML page."""
