"""What a test of fit says of tied values."""

#: Ties matter once they move the statistic this far. Its 5% point is about 0.75.
NEGLIGIBLE = 0.03

ROUNDED = (
    "Tied values were read as rounded and spread over their rounding steps, so that rounding "
    "alone does not fail the test."
)
