"""The models, and the calls that fit them."""
