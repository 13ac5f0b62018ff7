from relsage.cli import main

main()
