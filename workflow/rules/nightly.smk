rule nightly:
    """Measure and record what is new on a branch. Each commit is a workflow of its own."""
    localrule: True
