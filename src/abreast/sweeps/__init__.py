"""Questions that take many comparisons: the nightly run, and bisection."""
