from kschedctl.cli.main import main

main()
