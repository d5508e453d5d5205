"""`python -m annzplus` is the `annzplus` command."""

from annzplus.cli import main

raise SystemExit(main())
