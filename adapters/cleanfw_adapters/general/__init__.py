"""What belongs to no one ecosystem."""
