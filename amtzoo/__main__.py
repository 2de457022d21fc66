from amtzoo.cli import main

main()
