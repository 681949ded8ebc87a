"""What is shown of a run. `sections` makes blocks; the pages and each report format draw the same blocks."""
