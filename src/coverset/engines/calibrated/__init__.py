"""Inference with no pivot: the signed root of the likelihood ratio, calibrated by simulation."""
