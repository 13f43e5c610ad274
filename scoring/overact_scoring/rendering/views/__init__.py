"""What is said about a report, several runs, a comparison or a score, in any format."""
