"""What `play`, `trial`, the tests and the benchmark need round Jazzbot. The bot uses none of it."""
