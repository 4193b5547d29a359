"""The desktop: the trash, downloads and applications."""
