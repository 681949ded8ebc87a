"""Files and hub data sets, read as examples."""
