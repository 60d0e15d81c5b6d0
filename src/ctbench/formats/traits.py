"""What runs must have in common to be compared."""

# Each engine has its own, so only its own runs must agree in these.
OF_AN_ENGINE = ("version", "settings")
# A release may bring others of these.
OF_A_BUILD = (*OF_AN_ENGINE, "kernel", "payload", "application", "agent")
OF_THE_METHOD = ("plan", "board", "cpu", "architecture", "ram", "cores")
TRAITS = (*OF_A_BUILD, *OF_THE_METHOD)
