"""The walk, sizes, process observations and the scan itself. Nothing here changes a file."""
