"""The checked inputs and the results that every model shares."""
