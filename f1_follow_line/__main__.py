from f1_follow_line.cli.main import main

main()
