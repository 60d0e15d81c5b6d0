"""Users' applications and compose stacks, as a plan names them and as they lie on the card."""
