"""A Debian guest that runs the agent, for a comparison with no Yocto build and no board."""
