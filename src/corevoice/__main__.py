from corevoice.cli import main

main()
