"""One module for each subcommand, or pair of them."""
