"""What particular tools save, as plain tables. `formats.read_plain` picks among them."""
