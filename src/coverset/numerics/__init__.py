"""Roots, quadrature and level sets. No statistics here."""
