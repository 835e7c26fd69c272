from opkiln.cli import main

main()
