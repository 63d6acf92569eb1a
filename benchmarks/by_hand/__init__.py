"""The longer baselines: what a competent user would write. None imports the library."""
