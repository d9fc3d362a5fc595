"""Speed beside the peers, and the long coverage studies."""
