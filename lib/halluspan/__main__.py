from halluspan.cli import main

main()
