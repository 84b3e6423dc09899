"""A recording's times: their unit, and outliers among them."""
