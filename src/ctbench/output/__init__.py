"""Everything that the host prints or writes for people and programs, one module per format."""
