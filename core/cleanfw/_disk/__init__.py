"""The walk and its tree of sums. This layer knows no adapter."""
