from slowmodes.cli.app import main

main()
