import signal

from hypothesis import settings

# A shell that runs the tests in the background has them, and all they start, ignore SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")
