"""One boot from start to end: what it is for, its self-test, its records and its status."""
