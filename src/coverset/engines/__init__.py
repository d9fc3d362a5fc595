"""Methods of inference. Each turns a model into plausibility curves."""
