"""Which metrics a benchmark is judged by, and by what rule."""

from abreast.config.benchmarks import Metric
from abreast.config.loading import LoadedConfig
from abreast.verdicts.evidence import DEFAULT_RESOLUTION, DEFAULT_THRESHOLD, REPORT_ALPHA, Rule
from abreast.verdicts.table import TIME, judged_as


def rules_of(loaded: LoadedConfig, benchmark: str, result_count: int) -> dict[str, Rule]:
    """By metric. The results of the whole config share the error budget, and then their metrics."""
    settings, place = loaded.config.benchmarks[benchmark], ("benchmarks", benchmark)
    metrics = {
        judged_as(name): (name, metric)
        for name, metric in (settings.metrics or {TIME: Metric()}).items()
    }
    rules = {}
    for key, (name, metric) in metrics.items():
        layers = {
            (*place, "metrics", name): metric,
            (*place, "verdict"): settings.verdict,
            ("verdict",): loaded.config.verdict,
        }
        thresholds = (v.threshold for v in layers.values() if v.threshold is not None)
        threshold = next(thresholds, DEFAULT_THRESHOLD)
        resolutions = ((at, v.resolution) for at, v in layers.items() if v.resolution is not None)
        origin, resolution = next(resolutions, (place, max(DEFAULT_RESOLUTION, threshold)))
        if margin := loaded.config.margin:
            threshold = resolution = margin
        if resolution < threshold or resolution == 0:
            raise loaded.document.error(
                (*origin, "resolution"),
                f"must be above 0% and at least the threshold ({threshold * 100:g}%). Raise it.",
            )
        alpha = REPORT_ALPHA / result_count / len(metrics)
        rules[key] = Rule(threshold, resolution, alpha, metric.direction)
    return rules
