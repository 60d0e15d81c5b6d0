"""What runs must have in common to be compared."""

# A release may bring others of these.
OF_A_BUILD = ("version", "kernel", "payload", "application")
OF_THE_METHOD = ("plan", "board", "cpu", "architecture")
TRAITS = (*OF_A_BUILD, *OF_THE_METHOD)
