"""Coverage studies and audits."""
