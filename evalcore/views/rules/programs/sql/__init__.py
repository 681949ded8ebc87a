"""The `sql` rule. `rule` asks, and `process` decides in a process of its own."""
