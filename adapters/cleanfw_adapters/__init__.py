"""The adapters that ship with cleanfw. They use its public API only, and are themselves private."""
