from cleanfw._cli.main import main

main()
