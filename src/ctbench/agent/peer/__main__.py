import sys

from ctbench.agent.peer.main import main

sys.exit(main())
