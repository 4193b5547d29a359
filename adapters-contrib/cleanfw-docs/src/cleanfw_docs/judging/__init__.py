"""Judges propose remedies; the assembler checks each one and decides how safe it is."""
