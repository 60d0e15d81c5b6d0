"""Ages a running application, and finds what grows meanwhile."""
