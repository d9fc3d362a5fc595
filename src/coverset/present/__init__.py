"""Results for people and for other programs: tables, JSON, CSV, plots and the report."""
