from mfsknn.cli import main

raise SystemExit(main())
