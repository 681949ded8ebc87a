"""The `code` rule. `rule` asks, `sandbox` confines, and `harness` runs inside."""
