"""Measurements of speed and memory. They need Linux, wrk and a quiet machine: see docs/performance.md."""
