"""Everything kept under the home folder: runs, finished results, jobs and uploads."""
