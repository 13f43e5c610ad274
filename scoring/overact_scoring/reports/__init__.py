"""Many sessions together: means, intervals and comparisons."""
